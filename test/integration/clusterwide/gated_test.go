package clusterwide

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	migrator        = "storage-version-migrator-controller"
	bundlePublisher = "kube-apiserver-serving-clustertrustbundle-publisher-controller"
	podRequests     = "podcertificaterequest-cleaner-controller"

	versionCollector = "storageversion-garbage-collector-controller"
)

// awaitOutput waits until kubectl prints want.
func awaitOutput(s harness.Space, arguments, want string) {
	s.T.Helper()
	harness.Eventually(s.T, func(ctx context.Context) error {
		have, err := s.Kubectl(ctx, "", append([]string{"--namespace", s.Name}, strings.Fields(arguments)...)...)
		if err == nil && have != want {
			return fmt.Errorf("kubectl %s:\nwant %s\nhave %s", arguments, want, have)
		}
		return err
	})
}

func TestControllersOfNewerReleases(t *testing.T) {
	controllers := []string{migrator, bundlePublisher, podRequests}
	if !newerRelease {
		daemon := env.Start(t, "--controllers="+strings.Join(controllers, ","))
		for _, controller := range controllers {
			daemon.AwaitState(t, controller, "disabled", "the API server does not serve")
		}
		return
	}

	testShadow(env.NewSpace(t), controllers)

	t.Log("Stock publishes the trust bundle first.")
	s, names := env.NewSpace(t), "get clustertrustbundles -o jsonpath={.items[*].metadata.name}"
	stock := harness.Try(env.StartStock("--controllers="+bundlePublisher, "--leader-elect=false")).Must(t)
	awaitOutput(s, "get clustertrustbundles -o jsonpath={.items[*].spec.signerName}", "kubernetes.io/kube-apiserver-serving")
	stock.Kill()
	stocks, mark := s.Run("", strings.Fields(names)...), env.Mark(t)
	start(t, &env, controllers)
	env.LetLeaderRun(t)
	if writes := env.WritesSince(t, mark, ""); len(writes) > 0 {
		t.Errorf("The takeover wrote %v", writes)
	}

	env.InSpaces(t, map[string]func(harness.Space){
		"one trust bundle stays": func(s harness.Space) {
			s.Run("", "delete", "clustertrustbundle", stocks, "--wait=false")
			awaitOutput(s, names, stocks)
			s.Run(strings.Replace(s.Run("", "get", "clustertrustbundle", stocks, "-o", "yaml"), stocks, stocks+"-stray", 1), "create", "-f", "-")
			awaitOutput(s, names, stocks)
		},
		"Secrets are migrated": func(s harness.Space) {
			s.Create("Secret/a", "{}")
			s.Run("apiVersion: storagemigration.k8s.io/v1\nkind: StorageVersionMigration\nmetadata: {name: secrets}\nspec: {resource: {group: '', resource: secrets}}", "create", "-f", "-")
			s.Run("", "wait", "--for=condition=Succeeded", "--timeout=1m", "storageversionmigration/secrets")
		},
		"a migration succeeds":            func(s harness.Space) { migrate(s, "", "Succeeded", `["v2"]`) },
		"a migration fails":               func(s harness.Space) { migrate(s, "it is frozen", "Failed", `["v1","v2"]`) },
		"old pod certificate requests go": deletesOldPodRequests,
	})
}

// testShadow gives each controller work that no manager does.
func testShadow(s harness.Space, controllers []string) {
	s.T.Helper()
	s.AddPodCertificateRequest("forgotten", time.Hour)
	s.Create("StorageVersionMigration/forgotten", "spec: {resource: {group: '', resource: podtemplates}}")
	shadow := s.StartShadow(s.T, s.Cluster, controllers, "--shadow-settle=1s")
	for _, object := range []string{"podcertificaterequests " + s.Name + "/forgotten", "storageversionmigrations", "clustertrustbundles"} {
		shadow.AwaitText(s.T, object)
	}
	if writes := shadow.Conclude(s.T); len(writes) != len(controllers) {
		s.T.Errorf("It would write %q", writes)
	}
	s.Delete("PodCertificateRequest/forgotten")
	s.Delete("StorageVersionMigration/forgotten")
}

// migrate moves a CRD's objects to a new storage version. With a refusal, a webhook stops that.
func migrate(s harness.Space, refusal, outcome, storedVersions string) {
	kind := objects.Custom{Kind: "Gadget", Group: s.Name + ".example.com"}
	crd := kind.Resource().GroupResource().String()
	harness.InstallCRDs(s.T, s.Cluster, kind.CRD())
	for i := range 3 {
		harness.Try(s.Dynamic.Resource(kind.Resource()).Namespace(s.Name).Create(s.T.Context(), kind.New(s.Name, fmt.Sprint("g", i), 0), metav1.CreateOptions{})).Must(s.T)
	}
	harness.InstallCRDs(s.T, s.Cluster, strings.Replace(kind.CRD(), "storage: true", "storage: false", 1)+
		"    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n")
	etcd := s.ConnectToEtcd(s.T)
	stored := func(ctx context.Context) (inV2 int) {
		for _, pair := range harness.Try(etcd.Get(ctx, "/registry/"+kind.Group, clientv3.WithPrefix())).Must(s.T).Kvs {
			inV2 += strings.Count(string(pair.Value[:100]), kind.Group+"/v2")
		}
		return inV2
	}
	// The API server takes a moment to change over.
	harness.Eventually(s.T, func(ctx context.Context) error {
		if s.Run("", "annotate", "--overwrite", crd, "g0", "tried="+rand.String(5)); stored(ctx) != 1 {
			return errors.New("g0 is not stored in v2")
		}
		return nil
	})
	if refusal != "" {
		s.Refuse("gadgets", refusal, s.DryRun("annotate "+crd+" g1 a=b"))
	}

	s.Run(fmt.Sprintf("apiVersion: storagemigration.k8s.io/v1\nkind: StorageVersionMigration\nmetadata: {name: %s}\nspec: {resource: {group: %s, resource: gadgets}}", s.Name, kind.Group), "create", "-f", "-")
	awaitOutput(s, "get storageversionmigration "+s.Name+" -o jsonpath={.status.conditions[*].type}/{.status.conditions[*].status}", "Running "+outcome+"/False True")
	awaitOutput(s, "get crd "+crd+" -o jsonpath={.status.storedVersions}{.status.conditions[?(@.type=='StorageMigrating')].reason}", storedVersions+"Migration"+outcome)
	if inV2 := stored(s.T.Context()); (inV2 == 3) != (refusal == "") {
		s.T.Errorf("%d objects of 3 are stored in v2", inV2)
	}
}

func deletesOldPodRequests(s harness.Space) {
	s.AddPodCertificateRequest("recent", 10*time.Minute)
	s.AddPodCertificateRequest("old", 15*time.Minute-3*time.Second)
	awaitOutput(s, "get podcertificaterequests -o jsonpath={.items[*].metadata.name}", "recent")
}

func TestStorageVersionsForgetServersThatHaveGone(t *testing.T) {
	harness.Must(t, env.ServeStorageVersions(t.Context()))
	s := env.NewSpace(t)
	for _, server := range []string{"a", "b"} {
		s.Create("Lease/kube-system/"+server, "metadata: {labels: {apiserver.kubernetes.io/identity: kube-apiserver}}")
		s.Patch("Lease/kube-system/"+server, "spec: {leaseDurationSeconds: 3600, renewTime: '2999-01-01T00:00:00.000000Z'}")
	}
	s.Create("Lease/kube-system/unlabelled", "{}")
	entry := func(server, version string) string {
		return fmt.Sprintf("{apiServerID: %s, encodingVersion: %s, decodableVersions: [%[2]s], servedVersions: [%[2]s]}", server, version)
	}
	s.Run("apiVersion: internal.apiserver.k8s.io/v1alpha1\nkind: StorageVersion\nmetadata: {name: example.com.gadgets}\nspec: {}", "create", "-f", "-")
	s.Run("", "patch", "storageversion", "example.com.gadgets", "--subresource=status", "--type=merge", "-p",
		"status: {storageVersions: ["+strings.Join([]string{entry("a", "v1"), entry("b", "v2"), entry("gone", "v1"), entry("unlabelled", "v1")}, ",")+"]}")

	shadow := env.StartShadow(t, env.Cluster, []string{versionCollector}, "--shadow-settle=1s")
	shadow.AwaitText(t, "example.com.gadgets")
	shadow.Kill()

	start(t, &env, []string{versionCollector})
	const servers = "get storageversion example.com.gadgets --ignore-not-found -o jsonpath={.status.storageVersions[*].apiServerID}/{.status.commonEncodingVersion}"
	awaitOutput(s, servers, "a b/")
	s.Delete("Lease/kube-system/a")
	awaitOutput(s, servers, "b/v2")
	s.Delete("Lease/kube-system/b")
	awaitOutput(s, servers, "")
}
