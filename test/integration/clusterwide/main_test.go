// Package clusterwide tests the controllers of quota, policy, certificates, tokens, Service addresses and storage versions.
package clusterwide

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	signer          = "certificatesigningrequest-signing-controller"
	tokenController = "serviceaccount-token-controller"
	bootstrapSigner = "bootstrap-signer-controller"

	csrKind     = "CertificateSigningRequest"
	clusterInfo = "ConfigMap/kube-public/cluster-info"
)

var (
	env harness.Env
	// newerRelease is whether the cluster is of 1.37 or later.
	newerRelease bool
	widget       = objects.Custom{Kind: "Widget"}

	// ungated are those of the controllers that every API server has a job for.
	ungated = []string{
		"resourcequota-controller", "clusterrole-aggregation-controller", "validatingadmissionpolicy-status-controller",
		signer, "certificatesigningrequest-approving-controller", "certificatesigningrequest-cleaner-controller",
		tokenController, "legacy-serviceaccount-token-cleaner-controller", bootstrapSigner, "token-cleaner-controller",
		"endpointslice-mirroring-controller", "service-cidr-controller",
	}
)

// likeKubeadm lets anybody ask for a certificate, and read cluster-info.
const likeKubeadm = `---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-public, name: cluster-info}, data: {kubeconfig: "kind: Config"}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: kube-public, name: discover},
 rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [cluster-info], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: kube-public, name: discover},
 roleRef: {kind: Role, name: discover}, subjects: [{kind: User, name: "system:anonymous"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ask},
 roleRef: {kind: ClusterRole, name: "system:node-bootstrapper"}, subjects: [{kind: Group, name: "system:authenticated"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: join},
 roleRef: {kind: ClusterRole, name: "system:certificates.k8s.io:certificatesigningrequests:nodeclient"},
 subjects: [{kind: Group, name: "system:bootstrappers"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: renew},
 roleRef: {kind: ClusterRole, name: "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient"},
 subjects: [{kind: Group, name: "system:nodes"}]}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}
`

func TestMain(m *testing.M) {
	harness.Main(m, &env, cluster.BuiltinServiceAccounts, func(ctx context.Context) (err error) {
		if newerRelease, err = env.AtLeast(37); err != nil {
			return err
		}
		return prepare(ctx, env.Cluster)
	})
}

func prepare(ctx context.Context, c *cluster.Cluster) error {
	if _, err := c.Kubectl(ctx, likeKubeadm, "create", "-f", "-"); err != nil {
		return err
	}
	return c.InstallCRDs(ctx, widget.CRD())
}

// start starts a daemon, and waits until all its controllers run.
func start(t *testing.T, e *harness.Env, controllers []string, flags ...string) *harness.Daemon {
	t.Helper()
	daemon := e.Start(t, slices.Concat(flags, []string{
		"--leader-elect-retry-period=500ms", "--use-service-account-credentials", "--controllers=" + strings.Join(controllers, ","),
	})...)
	daemon.AwaitAll(t, "running", "")
	return daemon
}
