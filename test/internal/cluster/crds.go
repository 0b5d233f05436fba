package cluster

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ReeveCRDs returns the CRDs that Reeve ships.
func (c *Cluster) ReeveCRDs() (string, error) {
	return readAll(filepath.Join(c.root, "build", "manifests", "crds", "*.yaml"))
}

// GatewayCRDs returns the real CRDs of Gateway API whose plural matches a
// pattern, at the version in go.mod.
func (c *Cluster) GatewayCRDs(ctx context.Context, plural string) (string, error) {
	return c.fromModule(ctx, "sigs.k8s.io/gateway-api", "config/crd/standard/gateway.networking.k8s.io_"+plural+".yaml")
}

// CertificateCRD returns cert-manager's real CRD. The module is not in go.mod,
// since nothing imports it.
func (c *Cluster) CertificateCRD(ctx context.Context) (string, error) {
	return c.fromModule(ctx, "github.com/cert-manager/cert-manager@v1.21.3", "deploy/crds/cert-manager.io_certificates.yaml")
}

// PrometheusOperatorCRD returns one of that operator's real CRDs.
func (c *Cluster) PrometheusOperatorCRD(ctx context.Context, plural string) (string, error) {
	return c.fromModule(ctx, "github.com/prometheus-operator/prometheus-operator@v0.92.1",
		"example/prometheus-operator-crd/monitoring.coreos.com_"+plural+".yaml")
}

// ClusterAPICRDs returns the real CRDs of the kinds that node repair reads.
func (c *Cluster) ClusterAPICRDs(ctx context.Context) (string, error) {
	var manifests []string
	for _, plural := range []string{"clusters", "machines", "machinesets", "machinehealthchecks"} {
		manifest, err := c.fromModule(ctx, "sigs.k8s.io/cluster-api@v1.14.2", "core/config/crd/bases/cluster.x-k8s.io_"+plural+".yaml")
		if err != nil {
			return "", err
		}
		manifests = append(manifests, manifest)
	}
	return strings.Join(manifests, "\n---\n"), nil
}

func (c *Cluster) fromModule(ctx context.Context, module, pattern string) (string, error) {
	answer, err := output(exec.CommandContext(ctx, "go", "-C", c.root, "mod", "download", "-json", module))
	if err != nil {
		return "", err
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal([]byte(answer), &downloaded); err != nil {
		return "", err
	}
	return readAll(filepath.Join(downloaded.Dir, pattern))
}

// readAll joins the files that match pattern and hold a CRD.
func readAll(pattern string) (string, error) {
	files, err := filepath.Glob(pattern)
	if err != nil {
		return "", err
	}
	var manifests []string
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		if strings.Contains(string(content), "\nkind: CustomResourceDefinition") {
			manifests = append(manifests, string(content))
		}
	}
	return strings.Join(manifests, "\n---\n"), nil
}
