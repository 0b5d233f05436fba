package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	internalv1alpha1 "k8s.io/api/apiserverinternal/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// addStorageVersions adds both scenarios on a release that has migrations. Those are of PodTemplates, which no other scenario has.
func addStorageVersions(ctx context.Context) error {
	if served, err := env.AtLeast(37); !served {
		return err
	}
	scenarios = append(scenarios, storageVersionMigrator(), storageVersionCollector())
	for _, name := range []string{"quiet", "busy"} {
		template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}}
		template.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
		if _, err := env.Client.CoreV1().PodTemplates(metav1.NamespaceDefault).Create(ctx, template, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return env.ServeStorageVersions(ctx)
}

// keepWriting changes a PodTemplate until the test ends. Stock migrates only once its cache has passed the migration's
// version, for which it would otherwise wait a minute.
func keepWriting(s contract.Space) {
	var writer sync.WaitGroup
	s.T.Cleanup(writer.Wait)
	writer.Go(func() {
		wait.UntilWithContext(s.T.Context(), func(ctx context.Context) {
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"at": "%d"}}}`, time.Now().UnixNano())
			_, _ = s.Client.CoreV1().PodTemplates(metav1.NamespaceDefault).Patch(ctx, "busy", types.MergePatchType, patch, metav1.PatchOptions{}) // the next will do
		}, 500*time.Millisecond)
	})
}

func storageVersionMigrator() contract.Scenario {
	type migration = migrationv1.StorageVersionMigration
	const holding = `StorageVersionMigration {.status.conditions[?(@.status=="True")].type}`
	migrate := func(s contract.Space, name, resource string) {
		s.Create("StorageVersionMigration/$NS-"+name, "spec: {resource: {group: '', resource: "+resource+"}}")
	}
	running := func(m *migration) bool { return meta.IsStatusConditionTrue(m.Status.Conditions, "Running") }
	return contract.Scenario{
		Controller: "storage-version-migrator-controller",
		StockNeeds: []string{"garbage-collector-controller"},
		Kinds:      []string{"StorageVersionMigration"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { keepWriting(s); migrate(s, "a", "podtemplates") },
			Want: contract.Want{holding: "Succeeded"},
		}, {
			Do: func(s contract.Space) {
				migrate(s, "b", "podtemplates")
				migrate(s, "c", "podtemplates")
				migrate(s, "read-only", "componentstatuses")
			},
			Want: contract.Want{holding: "Failed Succeeded Succeeded Succeeded"},
		}},
		Invariants: map[string]contract.Invariant{
			"a resource has one migration at a time": contract.OnWrite(func(state contract.State, _, current *migration) error {
				if current != nil && running(current) && slices.ContainsFunc(contract.List[*migration](state), func(other *migration) bool {
					return other.Name != current.Name && other.Spec == current.Spec && running(other)
				}) {
					return errors.New("another is running")
				}
				return nil
			}),
			"a migration that has ended stays so": contract.OnWrite(func(_ contract.State, old, current *migration) error {
				if old != nil && current != nil && meta.IsStatusConditionFalse(old.Status.Conditions, "Running") && running(current) {
					return errors.New("it runs again")
				}
				return nil
			}),
		},
	}
}

func storageVersionCollector() contract.Scenario {
	type storageVersion = internalv1alpha1.StorageVersion
	const (
		version = "StorageVersion/$NS.gadgets"
		servers = version + " {.status.storageVersions[*].apiServerID}/{.status.commonEncodingVersion}"
		lease   = "Lease/kube-system/$NS-"
	)
	entry := func(server, encoding string) string {
		return fmt.Sprintf("{apiServerID: $NS-%s, encodingVersion: %s, decodableVersions: [%[2]s], servedVersions: [%[2]s]}", server, encoding)
	}
	return contract.Scenario{
		Controller: "storageversion-garbage-collector-controller",
		StockFlags: []string{cluster.StorageVersionGate},
		Kinds:      []string{"StorageVersion", "Lease"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				for _, server := range []string{"a", "b"} {
					s.Create(lease+server, "{metadata: {labels: {apiserver.kubernetes.io/identity: kube-apiserver}}, "+
						"spec: {leaseDurationSeconds: 3600, renewTime: '2999-01-01T00:00:00.000000Z'}}")
				}
				s.Create(version, "spec: {}")
				s.Patch(version, "status: {storageVersions: ["+strings.Join([]string{entry("a", "v1"), entry("b", "v2"), entry("gone", "v1")}, ",")+"]}", "status")
			},
			Want: contract.Want{servers: "$NS-a $NS-b/"},
		}, {
			Do:   func(s contract.Space) { s.Delete(lease + "a") },
			Want: contract.Want{servers: "$NS-b/v2"},
		}, {
			Do:   func(s contract.Space) { s.Delete(lease + "b") },
			Want: contract.Want{version: harness.Absent},
		}},
		Invariants: map[string]contract.Invariant{
			"a server that has a Lease stays": contract.OnWrite(func(state contract.State, old, current *storageVersion) error {
				if old == nil || len(old.Status.StorageVersions) == 0 {
					return nil
				}
				for _, server := range contract.List[*coordinationv1.Lease](state) {
					if current == nil || !slices.ContainsFunc(current.Status.StorageVersions, func(entry internalv1alpha1.ServerStorageVersion) bool {
						return entry.APIServerID == server.Name
					}) {
						return errors.New(server.Name + " is dropped")
					}
				}
				return nil
			}),
		},
	}
}
