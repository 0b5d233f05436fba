package stock

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Config is what a Guard needs.
type Config struct {
	Client    kubernetes.Interface
	Informers *informers.Set
	// Changes is told when a verdict may have changed.
	Changes *notify.Signal
	// Declared is the value of --stock-controllers, or nil.
	Declared stockpod.Controllers
	// Probe lets the guard probe. Without it, the guard only observes.
	Probe bool
	// Insist has it probe again now and then while stock answers. That is for a daemon
	// whose waiting is a fault: any other is at rest, and writes nothing.
	Insist bool
}

// Guard watches kube-controller-manager's mirror pods and Lease, and probes for it if it has neither.
type Guard struct {
	config Config
	lease  leaseWatch

	mu sync.Mutex
	observations
	// scope is replaced when the caches are discarded, and synced is about the present one.
	scope  *informers.Scope
	synced bool
	// updated is when any of the above last changed.
	updated time.Time
}

// New returns a guard that holds every controller until Run has seen enough.
func New(config Config) *Guard {
	g := &Guard{config: config, observations: observations{declared: config.Declared, caught: map[string]string{}}}
	g.lease = leaseWatch{client: config.Client, name: stockpod.LeaseName, observer: g}
	return g
}

// Run watches until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	var prober sync.WaitGroup
	defer prober.Wait()
	if g.config.Probe {
		prober.Go(func() { g.probeWhileNeeded(ctx) })
	}
	if err := g.config.Informers.Maintain(ctx, func(scopeCtx context.Context, scope *informers.Scope) error {
		return g.watch(ctx, scopeCtx, scope)
	}); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot look for kube-controller-manager, so its controllers wait")
	}
}

func (g *Guard) watch(ctx, scopeCtx context.Context, scope *informers.Scope) error {
	g.update(func() {
		g.scope, g.synced = scope, false
		for i := range g.pods {
			g.pods[i].vanished = true // until the new list shows it
		}
	})
	registration, err := g.lease.start(ctx, scope)
	registrations := []cache.ResourceEventHandlerRegistration{registration}
	for _, selector := range stockpod.Selectors() {
		registration, podErr := g.watchPods(scope, selector)
		registrations, err = append(registrations, registration), errors.Join(err, podErr)
	}
	if err != nil {
		return err
	}
	go func() {
		for _, registration := range registrations {
			if !cache.WaitFor(scopeCtx, "", registration.HasSyncedChecker()) {
				return
			}
		}
		g.update(func() { g.synced = g.synced || g.scope == scope })
	}()
	return nil
}

func (g *Guard) current() bool { return g.synced && !g.scope.Discarded() }

// Judge says whether c may run.
func (g *Guard) Judge(c Controller) Verdict {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.current() {
		return judge(g.observations, c)
	}
	const hold = "looking for kube-controller-manager"
	if err := g.watchErr(); err != nil {
		return Verdict{Hold: hold + ": " + err.Error(), Failed: true}
	}
	return Verdict{Hold: hold, Provisional: true}
}

// Evidence returns what is known of stock, if the guard has looked yet.
func (g *Guard) Evidence() (evidence stockpod.Evidence, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.evidence(), g.current()
}

// Err says why the guard may be missing a change. Its last verdicts stand meanwhile.
func (g *Guard) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.watchErr()
}

func (g *Guard) watchErr() error {
	if g.scope == nil {
		return nil
	}
	return g.scope.Err()
}

// Updated returns when the guard last had news. Its verdicts have stood since then.
func (g *Guard) Updated() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.updated
}

func (g *Guard) update(change func()) {
	g.mu.Lock()
	change()
	g.seen = g.seen || len(g.pods) > 0 || g.holder != "" || g.probe.answered
	g.updated = time.Now()
	g.mu.Unlock()
	g.config.Changes.Broadcast()
}

func (g *Guard) leaseLive(lease *coordinationv1.Lease) {
	holder := holderOf(lease)
	if holder != g.holder && g.holder != "" {
		clear(g.caught) // that was another process, which may have had other flags
	}
	g.holder, g.expired = holder, holder == ""
}

func (g *Guard) leaseLapsed() {
	g.holder = ""
	clear(g.caught)
	g.pods = slices.DeleteFunc(g.pods, func(pod mirrorPod) bool { return pod.vanished })
}

func (g *Guard) leaseAbandoned(abandoned bool) { g.expired = abandoned }

func (g *Guard) watchPods(scope *informers.Scope, selector string) (cache.ResourceEventHandlerRegistration, error) {
	key := informers.Key{
		Resource: corev1.SchemeGroupVersion.WithResource("pods"),
		Filter:   informers.Filter{Namespace: metav1.NamespaceSystem, Labels: selector},
		Type:     reflect.TypeFor[Guard](),
	}
	pods := g.config.Client.CoreV1().Pods(metav1.NamespaceSystem)
	informer := scope.Informer(key,
		informers.Typed(g.config.Client, pods, key.Filter, &corev1.Pod{}, informers.DropManagedFields))
	return coreinformers.ToPodIndexInformer(informer).AddTypedEventHandler(coreinformers.PodHandlerFuncs{
		AddFunc:    g.observePod,
		UpdateFunc: func(_, pod *corev1.Pod) { g.observePod(pod) },
		DeleteFunc: func(deleted coreinformers.DeletedPod) { g.podVanished(deleted.GetObjectName().Name) },
	})
}

func (g *Guard) observePod(pod *corev1.Pod) {
	if !stockpod.IsMirror(pod) {
		return
	}
	g.update(func() {
		observed := mirrorPod{Pod: stockpod.NewPod(pod), name: pod.Name}
		i, known := g.findPod(pod.Name)
		if !known {
			g.pods = slices.Insert(g.pods, i, mirrorPod{})
		}
		if !slices.Equal(g.pods[i].Command, observed.Command) {
			clear(g.caught) // stock has been restarted with other flags
		}
		g.pods[i] = observed
	})
}

func (g *Guard) podVanished(name string) {
	g.update(func() {
		if i, known := g.findPod(name); known {
			g.pods[i].vanished = true
		}
	})
}

func (g *Guard) findPod(name string) (int, bool) {
	return slices.BinarySearchFunc(g.pods, name,
		func(pod mirrorPod, name string) int { return strings.Compare(pod.name, name) })
}
