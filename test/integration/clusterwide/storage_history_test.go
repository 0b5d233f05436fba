package clusterwide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const identityLabel = "apiserver.kubernetes.io/identity"

var gizmo = objects.Custom{Kind: "Gizmo"}

// newStorageVersionHistory has five API servers, of which some have no proper Lease, and the others lose theirs.
func newStorageVersionHistory(random *rand.Rand) [][]step {
	const servers = 5
	rounds := make([][]step, 3)
	for server := range servers {
		lease := fmt.Sprint("Lease/kube-system/$NS-", server)
		if identity := harness.Pick(
			random,
			"kube-apiserver",
			"kube-apiserver",
			"kube-apiserver",
			"other",
			"",
		); identity != "" {
			rounds[0] = append(rounds[0], create(lease, fmt.Sprintf(
				"{metadata: {labels: {%s: %s}}, spec: {leaseDurationSeconds: 3600, renewTime: '2999-01-01T00:00:00.000000Z'}}",
				identityLabel, identity)))
			rounds[1+server%2] = append(rounds[1+server%2], remove(lease))
		}
	}
	for i := range 8 {
		var entries []string
		encodings, common := sets.New[string](), "null"
		for _, server := range random.Perm(servers)[random.IntN(servers):] {
			encoding := harness.Pick(random, "v1", "v1", "v2")
			encodings.Insert(encoding)
			entries = append(entries, fmt.Sprintf(
				"{apiServerID: $NS-%d, encodingVersion: %s, decodableVersions: [v1, v2], servedVersions: [v1]}", server, encoding))
		}
		if encodings.Len() == 1 {
			common = sets.List(encodings)[0]
		}
		name := fmt.Sprint("StorageVersion/$NS.things", i)
		rounds[0] = append(rounds[0], create(name, "spec: {}"), patch(
			name,
			fmt.Sprintf(
				"status: {commonEncodingVersion: %s, storageVersions: [%s]}",
				common,
				strings.Join(entries, ","),
			),
			"status",
		))
	}
	return rounds
}

func observeStorageVersions(ctx context.Context, on side) (facts, error) {
	list, listErr := on.Client.InternalV1alpha1().StorageVersions().List(ctx, metav1.ListOptions{})
	leases, leasesErr := on.Client.CoordinationV1().Leases(metav1.NamespaceSystem).
		List(ctx, metav1.ListOptions{LabelSelector: identityLabel + "=kube-apiserver"})
	if err := errors.Join(listErr, leasesErr); err != nil {
		return nil, err
	}
	all, servers := facts{}, sets.New[string]()
	for _, lease := range leases.Items {
		servers.Insert(lease.Name)
	}
	for _, version := range list.Items {
		if !strings.HasPrefix(version.Name, on.Namespace) {
			continue
		}
		for _, entry := range version.Status.StorageVersions {
			if !servers.Has(entry.APIServerID) {
				return nil, fmt.Errorf("%s still has %s", version.Name, entry.APIServerID)
			}
		}
		for i := range version.Status.Conditions {
			version.Status.Conditions[i].LastTransitionTime = metav1.Time{}
		}
		all[version.Name] = asJSON(version.Status)
	}
	return all, nil
}

// gizmoCRD serves v1 and v2, and stores one of them.
func gizmoCRD(storage string) string {
	return strings.Replace(gizmo.CRD(), "storage: true", fmt.Sprint("storage: ", storage == "v1"), 1) + fmt.Sprintf(
		"    - {name: v2, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n",
		storage == "v2",
	)
}

// newMigrationHistory changes the storage version in each round, and may migrate.
// No migration of the CRD fails, since only stock would shrink its storedVersions then.
func (etcd etcdClients) newMigrationHistory(random *rand.Rand) (rounds [][]step) {
	addGizmo := func(name string) step {
		return step{Description: "create Gizmo/" + name, Apply: func(ctx context.Context, on side) error {
			_, err := on.Dynamic.Resource(gizmo.Resource()).Namespace(on.Namespace).
				Create(ctx, gizmo.New(on.Namespace, name, 0), metav1.CreateOptions{})
			return err
		}}
	}
	gizmos := fmt.Sprintf("{group: %s, resource: %s}", gizmo.Resource().Group, gizmo.Resource().Resource)
	for round, storage := range []string{"v1", "v2", "v1", "v2"} {
		steps := []step{unless(apierrors.IsAlreadyExists, addGizmo("probe")), etcd.storeIn(storage)}
		for i := range 1 + random.IntN(3) {
			steps = append(steps, addGizmo(fmt.Sprint("g", round, "-", i)))
		}
		for i := range round%2 + random.IntN(3) {
			resource := gizmos
			if i > 0 {
				resource = harness.Pick(random, gizmos, "{group: '', resource: componentstatuses}")
			}
			steps = append(
				steps,
				create(fmt.Sprint("StorageVersionMigration/$NS-", round, "-", i), "spec: {resource: "+resource+"}"),
			)
		}
		rounds = append(rounds, steps)
	}
	return rounds
}

// storeIn changes the storage version, and waits until the API server uses it.
func (etcd etcdClients) storeIn(storage string) step {
	return step{Description: "store Gizmos in " + storage, Apply: func(ctx context.Context, on side) error {
		if err := on.InstallCRDs(ctx, gizmoCRD(storage)); err != nil {
			return err
		}
		return cluster.Await(ctx, harness.Timeout, func(ctx context.Context) error {
			if err := touchProbe(ctx, on); err != nil {
				return err
			}
			stored, err := etcd.storedVersions(ctx, on)
			if err == nil && stored["probe"] != storage {
				return errors.New("the probe is stored in " + stored["probe"])
			}
			return err
		})
	}}
}

func touchProbe(ctx context.Context, on side) error {
	body := fmt.Appendf(nil, `{"metadata": {"annotations": {"touched": "%d"}}}`, time.Now().UnixNano())
	_, err := on.Dynamic.Resource(gizmo.Resource()).Namespace(on.Namespace).
		Patch(ctx, "probe", types.MergePatchType, body, metav1.PatchOptions{})
	return err
}

// storedVersions gives the version in which etcd has each Gizmo.
func (etcd etcdClients) storedVersions(ctx context.Context, on side) (facts, error) {
	prefix := path.Join("/registry", gizmo.Resource().Group, gizmo.Resource().Resource, on.Namespace)
	answer, err := etcd[on.Cluster].Get(ctx, prefix+"/", clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, pair := range answer.Kvs {
		var stored metav1.PartialObjectMetadata
		if err := json.Unmarshal(pair.Value, &stored); err != nil {
			return nil, err
		}
		all[stored.Name] = stored.GroupVersionKind().Version
	}
	return all, nil
}

// nudgeMigrations writes until stock is done, since it waits for its cache to pass each migration's version.
func (etcd etcdClients) nudgeMigrations(ctx context.Context, stock side) error {
	return cluster.Await(ctx, harness.Timeout, func(ctx context.Context) error {
		_, err := etcd.observeMigrations(ctx, stock)
		return errors.Join(err, touchProbe(ctx, stock))
	})
}

// observeMigrations leaves out messages, which are Reeve's own.
func (etcd etcdClients) observeMigrations(ctx context.Context, on side) (facts, error) {
	list, listErr := on.Client.StoragemigrationV1().StorageVersionMigrations().List(ctx, metav1.ListOptions{})
	all, storedErr := etcd.storedVersions(ctx, on)
	crd, crdErr := on.Client.Discovery().RESTClient().Get().SetHeader("Accept", "application/json").
		AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", gizmo.Resource().GroupResource().String()).
		DoRaw(ctx)
	var definition struct {
		Status struct {
			StoredVersions []string           `json:"storedVersions"`
			Conditions     []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := errors.Join(listErr, storedErr, crdErr, json.Unmarshal(crd, &definition)); err != nil {
		return nil, err
	}
	all["the CRD"] = fmt.Sprint(definition.Status.StoredVersions, describeConditions(definition.Status.Conditions))
	for _, migration := range list.Items {
		if !strings.HasPrefix(migration.Name, on.Namespace) {
			continue
		} else if !meta.IsStatusConditionFalse(migration.Status.Conditions, "Running") {
			return nil, fmt.Errorf("%s has not ended", migration.Name)
		}
		all[migration.Name] = fmt.Sprint(
			describeConditions(migration.Status.Conditions),
			migration.Status.ResourceVersion != "",
		)
	}
	return all, nil
}

func describeConditions(conditions []metav1.Condition) (described []string) {
	for _, c := range conditions {
		described = append(described, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason))
	}
	slices.Sort(described)
	return described
}
