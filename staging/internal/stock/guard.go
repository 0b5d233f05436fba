package stock

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Guard watches kube-controller-manager's mirror pods and Lease.
type Guard struct {
	scope   *informers.Scope
	changes *notify.Signal

	mu     sync.Mutex
	synced bool
	pods   map[string]mirrorPod
	// holder is empty unless stock's Lease is being renewed.
	holder string
	expiry *time.Timer
	// updated is when any of the above last changed.
	updated time.Time
}

// Start returns a guard that watches until ctx ends, and tells changes when a
// verdict may have changed.
func Start(ctx context.Context, client kubernetes.Interface, set *informers.Set, changes *notify.Signal) (*Guard, error) {
	g := &Guard{scope: set.NewScope(), changes: changes, pods: map[string]mirrorPod{}}
	context.AfterFunc(ctx, g.scope.Release)

	registration, err := g.watchLease(ctx, client)
	registrations := []cache.ResourceEventHandlerRegistration{registration}
	for _, selector := range stockpod.Selectors() {
		registration, podErr := g.watchPods(client, selector)
		registrations, err = append(registrations, registration), errors.Join(err, podErr)
	}
	if err != nil {
		return nil, err
	}
	g.scope.Start()
	go func() {
		for _, registration := range registrations {
			if !cache.WaitFor(ctx, "", registration.HasSyncedChecker()) {
				return
			}
		}
		g.update(func() { g.synced = true })
	}()
	return g, nil
}

// Judge says whether c may run.
func (g *Guard) Judge(c Controller) Verdict {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.synced {
		hold := "looking for kube-controller-manager"
		if err := g.scope.Err(); err != nil {
			hold += ": " + err.Error()
		}
		return Verdict{Hold: hold, Provisional: true}
	}
	pods := slices.SortedFunc(maps.Values(g.pods), func(a, b mirrorPod) int { return strings.Compare(a.name, b.name) })
	return judge(evidence{pods: pods, holder: g.holder}, c)
}

// Err says why the guard may be missing a change. Its last verdicts stand meanwhile.
func (g *Guard) Err() error { return g.scope.Err() }

// Updated returns when the guard last had news. Its verdicts have stood since then.
func (g *Guard) Updated() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.updated
}

func (g *Guard) update(change func()) {
	g.mu.Lock()
	change()
	g.updated = time.Now()
	g.mu.Unlock()
	g.changes.Broadcast()
}

func (g *Guard) watchPods(client kubernetes.Interface, selector string) (cache.ResourceEventHandlerRegistration, error) {
	key := informers.Key{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Filter: informers.Filter{Namespace: metav1.NamespaceSystem, Labels: selector}, Type: reflect.TypeFor[Guard]()}
	informer := g.scope.Informer(key, func() cache.SharedIndexInformer {
		return coreinformers.NewFilteredPodInformer(client, metav1.NamespaceSystem, 0, nil, func(opts *metav1.ListOptions) {
			opts.LabelSelector = selector
		})
	})
	return coreinformers.ToPodIndexInformer(informer).AddTypedEventHandler(coreinformers.PodHandlerFuncs{
		AddFunc:    g.observePod,
		UpdateFunc: func(_, pod *corev1.Pod) { g.observePod(pod) },
		DeleteFunc: func(deleted coreinformers.DeletedPod) { g.podVanished(deleted.GetObjectName().Name) },
	})
}

func (g *Guard) observePod(pod *corev1.Pod) {
	if stockpod.IsMirror(pod) {
		g.update(func() { g.pods[pod.Name] = newMirrorPod(pod) })
	}
}

func (g *Guard) podVanished(name string) {
	g.update(func() {
		if pod, known := g.pods[name]; known {
			pod.vanished = true
			g.pods[name] = pod
		}
	})
}
