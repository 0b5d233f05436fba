package stock

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1apply "k8s.io/client-go/applyconfigurations/policy/v1"
	policyinformers "k8s.io/client-go/informers/policy/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// The probe is a PodDisruptionBudget that selects nothing, and whose owner does
// not exist. Stock's disruption controller would fill in its status, and stock's
// garbage collector would delete it. One that nothing answers is left in place:
// it shows other replicas the same, and gives away a stock that starts later.

const (
	// probeTime is how long stock gets to answer.
	probeTime = 10 * time.Second
	// answersNeeded is more than one, since a person may have deleted the first probe.
	answersNeeded = 2
	probeRetry    = 5 * time.Second
	// reprobeAfter is the pause after stock has answered, for a guard that insists.
	reprobeAfter = time.Minute
)

// probeResult is what probing has shown. Its zero value is nothing yet.
type probeResult struct {
	// At most one of these is set.
	answered, stood bool
	err             error
}

func probeConfiguration() *policyv1apply.PodDisruptionBudgetApplyConfiguration {
	return policyv1apply.PodDisruptionBudget(stockpod.ProbeName, metav1.NamespaceSystem).
		WithAnnotations(map[string]string{"kubernetes.io/description": "Shows whether a kube-controller-manager runs, which would delete it. It selects no pod."}).
		WithOwnerReferences(metav1apply.OwnerReference().WithAPIVersion("v1").WithKind("ConfigMap").WithName(stockpod.ProbeName).WithUID("00000000-0000-0000-0000-000000000000")).
		WithSpec(policyv1apply.PodDisruptionBudgetSpec().WithMinAvailable(intstr.FromInt32(0)))
}

func (g *Guard) probeWhileNeeded(ctx context.Context) {
	needed := func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.current() && g.needsProbe()
	}
	for g.config.Changes.Wait(ctx, needed) {
		scope := g.config.Informers.NewScope()
		p := &prober{guard: g, scope: scope, over: func() bool { return !needed() || scope.Discarded() }}
		if err := p.watch(); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot probe for kube-controller-manager, so its controllers wait")
			return
		}
		for ctx.Err() == nil && !p.over() {
			p.step(ctx)
		}
		scope.Release()
		p.publish(probeResult{})
	}
}

// prober is one spell of probing.
type prober struct {
	guard *Guard
	scope *informers.Scope
	// over reports whether the spell has ended.
	over func() bool

	informer policyinformers.PodDisruptionBudgetIndexInformer
	result   probeResult
	// answers counts the probes in a row that were answered.
	answers int
}

func (p *prober) watch() error {
	const selector = "metadata.name=" + stockpod.ProbeName
	key := informers.Key{
		Resource: policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
		Filter:   informers.Filter{Namespace: metav1.NamespaceSystem, Fields: selector},
		Type:     reflect.TypeFor[Guard](),
	}
	client := p.guard.config.Client
	budgets := client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem)
	build := informers.Typed(client, budgets, key.Filter, &policyv1.PodDisruptionBudget{}, informers.Unchanged)
	p.informer = policyinformers.ToPodDisruptionBudgetIndexInformer(p.scope.Informer(key, build))
	changed := p.guard.config.Changes.Broadcast
	_, err := p.informer.AddTypedEventHandler(policyinformers.PodDisruptionBudgetHandlerFuncs{
		AddFunc:    func(*policyv1.PodDisruptionBudget) { changed() },
		UpdateFunc: func(_, _ *policyv1.PodDisruptionBudget) { changed() },
		DeleteFunc: func(policyinformers.DeletedPodDisruptionBudget) { changed() },
	})
	p.scope.Start()
	return err
}

// step follows one probe, from its making to its answer.
func (p *prober) step(ctx context.Context) {
	if !p.wait(ctx, 0, func() bool {
		p.publish(probeResult{answered: p.result.answered, err: p.scope.Err()})
		return p.scope.Synced()
	}) {
		return
	}
	uid, remaining, err := p.place(ctx)
	if err != nil {
		p.publish(probeResult{answered: p.result.answered, err: err})
		p.wait(ctx, probeRetry, never)
		return
	}

	answered := func() bool { probe := p.unanswered(); return probe == nil || probe.UID != uid }
	if !p.wait(ctx, remaining, answered) {
		// No news is no proof, since the watch may be behind.
		if ctx.Err() != nil || p.over() {
			return
		} else if stands, err := p.stands(ctx, uid); err != nil {
			p.publish(probeResult{answered: p.result.answered, err: err})
			p.wait(ctx, probeRetry, never)
			return
		} else if stands {
			p.answers = 0
			p.publish(probeResult{stood: true})
		}
		if !p.wait(ctx, 0, answered) {
			return
		}
	}

	p.answers++
	p.publish(probeResult{answered: p.answers >= answersNeeded})
	if p.result.answered {
		p.rest(ctx)
	}
}

func never() bool { return false }

// rest waits for another replica's probe or, if the guard insists, until the next is due.
func (p *prober) rest(ctx context.Context) {
	var limit time.Duration
	if p.guard.config.Insist && p.guard.config.Declared == nil {
		limit = reprobeAfter
	}
	p.wait(ctx, limit, func() bool { return p.unanswered() != nil })
}

// place returns the probe that is there, or else makes one, and says how long stock has left to answer it.
func (p *prober) place(ctx context.Context) (uid types.UID, remaining time.Duration, err error) {
	if probe := p.unanswered(); probe != nil {
		return probe.UID, max(time.Nanosecond, min(probeTime, probeTime-time.Since(probe.CreationTimestamp.Time))), nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	budgets := p.guard.config.Client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem)
	if old := p.cached(); old != nil {
		err := budgets.Delete(ctx, old.Name, *metav1.NewPreconditionDeleteOptions(string(old.UID)))
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return "", 0, fmt.Errorf("deleting the last probe: %w", err)
		}
	}
	// An apply, since RBAC can limit that by name, and not a create.
	probe, err := budgets.Apply(ctx, probeConfiguration(),
		metav1.ApplyOptions{FieldManager: stockpod.ProbeName, Force: true})
	if err != nil {
		return "", 0, fmt.Errorf("making the probe: %w", err)
	}
	// Until the cache has reached this write, the probe would seem to have been deleted.
	if !p.wait(ctx, 0, func() bool { return p.reached(probe.ResourceVersion) }) {
		return "", 0, fmt.Errorf("the watch of the probe is behind: %w", ctx.Err())
	}
	return probe.UID, probeTime, nil
}

func (p *prober) reached(version string) bool {
	order, err := resourceversion.CompareResourceVersion(p.informer.GetStore().LastStoreSyncResourceVersion(), version)
	return err == nil && order >= 0
}

func (p *prober) stands(ctx context.Context, uid types.UID) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	probe, err := p.guard.config.Client.PolicyV1().
		PodDisruptionBudgets(metav1.NamespaceSystem).
		Get(ctx, stockpod.ProbeName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reading the probe: %w", err)
	}
	return probe.UID == uid && !isAnswered(probe), nil
}

func (p *prober) cached() *policyv1.PodDisruptionBudget {
	probe, _ := index.Get[*policyv1.PodDisruptionBudget](p.informer,
		cache.NewObjectName(metav1.NamespaceSystem, stockpod.ProbeName))
	return probe
}

func (p *prober) unanswered() *policyv1.PodDisruptionBudget {
	if probe := p.cached(); probe != nil && !isAnswered(probe) {
		return probe
	}
	return nil
}

func isAnswered(probe *policyv1.PodDisruptionBudget) bool {
	return slices.ContainsFunc(probe.ManagedFields,
		func(entry metav1.ManagedFieldsEntry) bool { return isStock(entry.Manager, false) })
}

// wait reports whether a condition has come to hold within the limit, or for 0 within the spell.
func (p *prober) wait(ctx context.Context, limit time.Duration, holds func() bool) bool {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	return p.guard.config.Changes.Wait(ctx, func() bool { return p.over() || holds() }) && !p.over()
}

func (p *prober) publish(result probeResult) {
	if result.answered != p.result.answered || result.stood != p.result.stood ||
		fmt.Sprint(result.err) != fmt.Sprint(p.result.err) {
		p.result = result
		p.guard.update(func() { p.guard.probe = result })
	}
}
