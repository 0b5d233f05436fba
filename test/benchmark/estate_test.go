package benchmark

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	crowdedNamespace = "shop"
	wideService      = "wide"
	widePods         = 5000
	podsPerNode      = 30
)

// estate is a cluster with every awkward shape at once. Each app has a budget.
// Half of the apps crowd one namespace, where the first 5,000 pods are behind
// one Service. There is another namespace, and a Node, for every 30 pods.
type estate struct {
	client kubernetes.Interface
	put    store
	// apps is how many numbered ones there are.
	apps int
}

// These are in the crowded namespace, and outside the wide Service.
var (
	plainApp   = app{namespace: crowdedNamespace, name: "plain"}
	notInApp   = app{namespace: crowdedNamespace, name: "not-in", extra: objects.Labels{"tier": "batch"}}
	existsApp  = app{namespace: crowdedNamespace, name: "exists", extra: objects.Labels{"canary": "yes"}}
	expression = map[string]metav1.LabelSelectorRequirement{
		notInApp.name:  {Key: "tier", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"web"}},
		existsApp.name: {Key: "canary", Operator: metav1.LabelSelectorOpExists},
	}
)

func teamName(i int) string { return fmt.Sprint("team-", i) }

func estateApp(i int) app {
	a := app{namespace: crowdedNamespace, name: appName(i), number: i, firstNode: i / podsPerNode * podsPerApp}
	if i%2 == 1 {
		a.namespace = teamName(i * podsPerApp / podsPerNode)
	} else if i/2*podsPerApp < widePods {
		a.extra = objects.Labels{"pool": wideService}
	}
	return a
}

func (e *estate) growTo(b *testing.B, pods int) {
	b.Helper()
	if e.apps == 0 {
		harness.Must(b, e.put(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: crowdedNamespace}}))
		harness.Must(b, e.put(b.Context(), newService(crowdedNamespace, wideService, objects.Labels{"pool": wideService})))
		for _, a := range []app{plainApp, notInApp, existsApp} {
			harness.Must(b, e.add(b.Context(), a))
		}
	}
	from, to := nodesFor(e.apps), nodesFor(pods/podsPerApp)
	inParallel(b, to-from, func(ctx context.Context, i int) error {
		return errors.Join(e.put(ctx, newNode(from+i)), e.put(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: teamName(from + i)}}))
	})
	inParallel(b, pods/podsPerApp-e.apps, func(ctx context.Context, i int) error { return e.add(ctx, estateApp(e.apps+i)) })
	e.apps = pods / podsPerApp
}

// nodesFor is how many Nodes so many apps are spread over.
func nodesFor(apps int) int { return (apps + podsPerNode - 1) / podsPerNode * podsPerApp }

func (e *estate) add(ctx context.Context, a app) error {
	budget := a.budget()
	if requirement, awkward := expression[a.name]; awkward {
		budget.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
	}
	return errors.Join(a.create(ctx, e.put), e.put(ctx, budget))
}

func newNode(i int) *corev1.Node {
	node := objects.MachineNode(nodeName(i), "", "workers")
	node.Spec.PodCIDR = fmt.Sprintf("10.%d.%d.0/24", 128+i>>8, i&0xff)
	node.Spec.PodCIDRs, node.Status.Images = []string{node.Spec.PodCIDR}, objects.NodeImages()
	return node
}

// awaitKept waits until a change to the last app shows in its budget and its slice.
func (e *estate) awaitKept(b *testing.B) {
	b.Helper()
	last := estateApp(e.apps - 1)
	flip(b, e.client, last, watchBudget(b, e.client, last))
	flip(b, e.client, last, watchSlices(b, e.client, last, last.name))
}

// A shape is one way for a pod to be selected.
type shape struct {
	name string
	wide bool
	flip func(*testing.B) []time.Duration
}

func (e *estate) shapes() []shape {
	underBudget := func(a app) func(*testing.B) []time.Duration {
		return func(b *testing.B) []time.Duration {
			b.Helper()
			return flip(b, e.client, a, watchBudget(b, e.client, a))
		}
	}
	return []shape{
		{name: "one of many namespaces", flip: underBudget(estateApp(1))},
		{name: "a label that every pod shares", flip: underBudget(plainApp)},
		{name: "only NotIn", flip: underBudget(notInApp)},
		{name: "only Exists", flip: underBudget(existsApp)},
		{name: "the wide Service", wide: true, flip: func(b *testing.B) []time.Duration {
			b.Helper()
			return flip(b, e.client, estateApp(0), watchSlices(b, e.client, estateApp(0), wideService))
		}},
	}
}
