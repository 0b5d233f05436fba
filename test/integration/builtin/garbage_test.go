package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	background = metav1.DeletePropagationBackground
	foreground = metav1.DeletePropagationForeground
	orphaning  = metav1.DeletePropagationOrphan
)

func TestGarbageCollector(t *testing.T) {
	env.Apply(t, `---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.dead.reeve.dev},
spec: {group: dead.reeve.dev, version: v1, service: {namespace: default, name: absent}, groupPriorityMinimum: 1, versionPriority: 1}}`)
	proxy, mark := env.StartProxy(t), env.Mark(t)
	daemon := env.StartAt(t, proxy.URL(), append(quickLease, "--controllers=garbagecollector,replicaset", "--use-service-account-credentials")...)
	daemon.AwaitAll(t, "running", "")

	t.Run("beside a dead aggregated API", func(t *testing.T) {
		env.InSpaces(t, map[string]func(harness.Space){
			"a cycle":                       collectsACycle,
			"an owner in another namespace": judgesNamespaces,
			"bad references":                holdsBadReferences,
			"a second DELETE":               followsASecondDelete,
			"shared caches":                 collectsFromSharedCaches,
			"the guard's probe":             sparesTheProbe,
			"a CRD that comes and goes":     func(s harness.Space) { followsACRD(s, mark) },
		})
	})
	t.Run("a cache that lags", func(t *testing.T) { distrustsALaggingCache(env.NewSpace(t), proxy) })
	t.Run("a resource that cannot be listed", func(t *testing.T) { outlastsAnUnlistableResource(env.NewSpace(t), daemon) })

	wantOnePodWatch(t, &env, mark)
	for _, request := range harness.Try(env.RequestsSince(mark)).Must(t) {
		if request.Resource == "secrets" && request.User != "system:serviceaccount:kube-system:generic-garbage-collector" {
			t.Fatalf("Secrets were read by another: %s", request)
		}
	}
	if starts := strings.Count(daemon.Log(), `controller="`+collector+`" state="running"`); starts != 1 {
		t.Errorf("The collector has started, or recovered, %d times", starts)
	}
}

func collectsACycle(s harness.Space) {
	a := newItem(s, configMapKind, "a")
	b := newItem(s, secretKind, "b", a.blockingRef())
	c := newItem(s, fixedKind, "c", b.blockingRef())
	a.setOwners(s.T, c.blockingRef())
	letCollect(s)
	a.want(s.T, "owners: c!")
	a.delete(s.T, foreground)
	for _, member := range []item{a, b, c} {
		member.await(s.T, harness.Absent)
	}
}

func judgesNamespaces(s harness.Space) {
	home := s.NewSpace(s.T)
	owner := newItem(home, configMapKind, "owner")
	rightful := newItem(home, configMapKind, "rightful", owner.ref())
	stray, wide := newItem(s, configMapKind, "stray", owner.ref()), newItem(s, clusterRoleKind, "wide", owner.blockingRef())
	stray.await(s.T, harness.Absent)
	s.AwaitEvent("ConfigMap/stray", corev1.EventTypeWarning, "OwnerRefInvalidNamespace",
		fmt.Sprintf("ownerRef [v1/ConfigMap, namespace: %s, name: owner, uid: %s] does not exist in namespace %[1]q", s.Name, owner.UID))
	s.Env.AwaitEvent(s.T, metav1.NamespaceDefault, wide.Name, corev1.EventTypeWarning, "OwnerRefInvalidNamespace", `in namespace ""`)
	letCollect(s)
	rightful.want(s.T, "owners: owner")

	owner.delete(s.T, foreground)
	owner.await(s.T, harness.Absent)
	rightful.await(s.T, harness.Absent)
	wide.want(s.T, "owners: owner!")

	// A cluster-scoped owner is right for any dependent.
	dependent := newItem(s, secretKind, "dependent", wide.ref())
	wide.delete(s.T, background)
	dependent.await(s.T, harness.Absent)
}

func holdsBadReferences(s harness.Space) {
	var held []item
	for i, ref := range []metav1.OwnerReference{
		{APIVersion: "dead.reeve.dev/v1", Kind: "Thing", Name: "x"},
		{APIVersion: "extensions/v1beta1", Kind: "Deployment", Name: "x"},
		{APIVersion: "apps/v1beta1", Kind: "Deployment", Name: "x"},
		{APIVersion: "authentication.k8s.io/v1", Kind: "TokenReview", Name: "x"},
		{APIVersion: "v1", Kind: "ConfigMap", Name: "../secrets/x"},
	} {
		ref.UID = "x"
		held = append(held, newItem(s, configMapKind, fmt.Sprint("held-", i), neverExisted, ref))
	}
	owner := newItem(s, secretKind, "owner")
	rightful, misnamed := newItem(s, configMapKind, "rightful", owner.ref()), owner.ref()
	misnamed.Name = "other"
	newItem(s, configMapKind, "misnamed", misnamed).await(s.T, harness.Absent)
	rightful.setOwners(s.T, owner.ref(), neverExisted)
	rightful.await(s.T, "owners: owner")
	letCollect(s)
	for _, i := range held {
		i.want(s.T, describeItem(&i))
	}
}

func followsASecondDelete(s harness.Space) {
	owner := newItem(s, configMapKind, "owner")
	slow := newItem(s, secretKind, "slow", owner.blockingRef())
	slow.setFinalizers(s.T, `"`+hold+`"`)
	owner.delete(s.T, foreground)
	slow.await(s.T, "owners: owner!, awaits ["+hold+"]")
	letCollect(s)
	owner.want(s.T, "owners:, awaits [foregroundDeletion]")
	owner.delete(s.T, orphaning)
	owner.await(s.T, harness.Absent)
	slow.want(s.T, "owners:, awaits ["+hold+"]")
}

func collectsFromSharedCaches(s harness.Space) {
	s.Create("ReplicaSet/web", workload("web", "one", 3))
	s.Await("ReplicaSet/web", "{.status.replicas}", "3")
	harness.Must(s.T, s.Resource("ReplicaSet").Delete(s.T.Context(), "web", metav1.DeleteOptions{PropagationPolicy: new(foreground)}))
	s.Await("ReplicaSet/web", "", harness.Absent)
	if left := activePods(s, "app=web"); len(left) > 0 {
		s.T.Errorf("%d pods have outlived their owner", len(left))
	}
}

func sparesTheProbe(s harness.Space) {
	const budget, fields = "PodDisruptionBudget/" + stockpod.ProbeName,
		"{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: none, uid: none}]}, spec: {}}"
	system := harness.Space{Env: s.Env, T: s.T, Name: metav1.NamespaceSystem}
	system.Create(budget, fields)
	defer system.Delete(budget)
	s.Create(budget, fields)
	s.Await(budget, "", harness.Absent)
	letCollect(s)
	system.Want(budget, "{.metadata.name}", stockpod.ProbeName)
}

// newCRD installs a kind until the test ends.
func newCRD(s harness.Space, name string) (kind schema.GroupVersionKind, crd string) {
	s.T.Helper()
	custom := objects.Custom{Kind: name, Group: strings.ToLower(name) + ".test.reeve.dev"}
	crd = "crd/" + custom.Resource().GroupResource().String()
	harness.InstallCRDs(s.T, s.Cluster, custom.CRD())
	s.T.Cleanup(func() {
		harness.Try(s.Kubectl(context.WithoutCancel(s.T.Context()), "", "delete", crd, "--ignore-not-found")).Must(s.T)
	})
	return schema.FromAPIVersionAndKind(custom.APIVersion(), name), crd
}

// addVersion is the JSON patch operation that gives a CRD a preferred version v2.
const addVersion = `{op: add, path: /spec/versions/-, value: {name: v2, served: true, storage: false,
schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}`

func patchCRD(s harness.Space, crd string, operations ...string) {
	s.T.Helper()
	patch := harness.Try(yaml.YAMLToJSON([]byte("[" + strings.Join(operations, ", ") + "]"))).Must(s.T)
	s.Run("", "patch", crd, "--type=json", "-p", string(patch))
}

func followsACRD(s harness.Space, mark cluster.AuditMark) {
	awaitWatches := func(want string) {
		s.T.Helper()
		harness.Eventually(s.T, func(context.Context) error {
			requests, err := s.RequestsSince(mark)
			open := map[string]string{}
			for _, request := range requests {
				if delete(open, request.ID); request.Open && request.Resource == "comets" {
					open[request.ID] = strings.Split(request.URI, "/")[3]
				}
			}
			if have := strings.Join(slices.Sorted(maps.Values(open)), " "); err == nil && have != want {
				return fmt.Errorf("want watches of %q, have %q", want, have)
			}
			return err
		})
	}
	early := newItem(s, configMapKind, "early", metav1.OwnerReference{APIVersion: "comet.test.reeve.dev/v1", Kind: "Comet", Name: "x", UID: "x"})
	letCollect(s)
	early.want(s.T, "owners: x")
	kind, crd := newCRD(s, "Comet")
	early.await(s.T, harness.Absent)

	root := newItem(s, configMapKind, "root")
	owner := newItem(s, kind, "owner", root.ref())
	dependent := newItem(s, configMapKind, "dependent", owner.ref())
	patchCRD(s, crd, addVersion)
	awaitWatches("v2")
	dependent.want(s.T, "owners: owner")
	root.delete(s.T, orphaning)
	root.await(s.T, harness.Absent)
	owner.want(s.T, "owners:")

	owner.kind.Version = "v2"
	dependent.setOwners(s.T, owner.ref())
	letCollect(s)
	s.Run("", "delete", crd)
	dependent.await(s.T, harness.Absent)
	awaitWatches("")
}

func distrustsALaggingCache(s harness.Space, proxy *cluster.Proxy) {
	parent, older := newItem(s, configMapKind, "parent"), newItem(s, configMapKind, "older")
	newItem(s, secretKind, "garbage", neverExisted).await(s.T, harness.Absent) // so the cache is filled before it lags
	release := proxy.Hold("secrets")
	defer release()
	unseenOwner, unseenDependent := newItem(s, secretKind, "owner"), newItem(s, secretKind, "dependent", parent.ref())
	dependent := newItem(s, configMapKind, "dependent", unseenOwner.ref())
	parent.delete(s.T, orphaning)
	letCollect(s)
	dependent.want(s.T, "owners: owner")
	parent.want(s.T, "owners:, awaits [orphan]")

	release()
	parent.await(s.T, harness.Absent)
	unseenDependent.want(s.T, "owners:")
	// This is how a dependent looks that turns up after the orphaning.
	older.setOwners(s.T, parent.ref())
	older.await(s.T, "owners:")
}

func outlastsAnUnlistableResource(s harness.Space, daemon *harness.Daemon) {
	kind, crd := newCRD(s, "Relic")
	keeper := newItem(s, configMapKind, "keeper")
	stored := newItem(s, kind, "stored", keeper.ref())
	newItem(s, kind, "garbage", neverExisted).await(s.T, harness.Absent)
	patchCRD(s, crd, addVersion, "{op: replace, path: /spec/versions/0/served, value: false}",
		`{op: replace, path: /spec/conversion, value: {strategy: Webhook,
webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}}}}`)
	mend := sync.OnceFunc(func() { patchCRD(s, crd, "{op: replace, path: /spec/conversion, value: {strategy: None}}") })
	defer mend()
	harness.Eventually(s.T, func(ctx context.Context) error {
		_, metrics, err := daemon.Get(ctx, "/metrics")
		if !strings.Contains(daemon.Log(), `resource="relics.relic.test.reeve.dev"`) ||
			!regexp.MustCompile(`\ngarbagecollector_controller_resources_sync_error_total [1-9]`).MatchString(metrics) {
			return errors.Join(err, errors.New("the failure is not logged and counted"))
		}
		return nil
	})

	held := newItem(s, configMapKind, "held", metav1.OwnerReference{APIVersion: kind.Group + "/v2", Kind: kind.Kind, Name: "x", UID: "x"})
	owner := newItem(s, configMapKind, "owner")
	dependent := newItem(s, secretKind, "dependent", owner.blockingRef())
	owner.delete(s.T, foreground)
	owner.await(s.T, harness.Absent)
	dependent.want(s.T, harness.Absent)
	held.want(s.T, "owners: x")

	parent := newItem(s, configMapKind, "parent")
	child := newItem(s, secretKind, "child", parent.ref())
	keeper.delete(s.T, orphaning)
	parent.delete(s.T, orphaning)
	s.AwaitEvent("ConfigMap/parent", corev1.EventTypeWarning, "OrphaningIncomplete", "relics.relic.test.reeve.dev")
	child.want(s.T, "owners:")
	letCollect(s)
	keeper.want(s.T, "owners:, awaits [orphan]")
	mend()
	keeper.await(s.T, harness.Absent)
	stored.kind.Version = "v2"
	stored.want(s.T, "owners:")
	held.await(s.T, harness.Absent)
}
