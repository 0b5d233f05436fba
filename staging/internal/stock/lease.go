package stock

import (
	"context"
	"reflect"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
)

const (
	checkTimeout = 10 * time.Second
	checkRetry   = time.Second
)

// leaseObserver is told whether another program's Lease is being renewed.
type leaseObserver interface {
	// update runs change under the observer's lock. The other methods are called only from there.
	update(change func())
	// leaseLive is called for each renewal, and for a release.
	leaseLive(*coordinationv1.Lease)
	// leaseLapsed is called when the last of those has run out.
	leaseLapsed()
	// leaseAbandoned says whether the Lease exists, though nobody renews it.
	leaseAbandoned(bool)
}

// leaseWatch follows one Lease in kube-system. It outlasts the caches.
type leaseWatch struct {
	client   kubernetes.Interface
	name     string
	observer leaseObserver

	// The observer's lock guards these.
	expiry *time.Timer
	held   bool
}

func (w *leaseWatch) start(
	ctx context.Context,
	scope *informers.Scope,
) (cache.ResourceEventHandlerRegistration, error) {
	selector := "metadata.name=" + w.name
	key := informers.Key{
		Resource: coordinationv1.SchemeGroupVersion.WithResource("leases"),
		Filter:   informers.Filter{Namespace: metav1.NamespaceSystem, Fields: selector},
		Type:     reflect.TypeFor[leaseWatch](),
	}
	leases := w.client.CoordinationV1().Leases(metav1.NamespaceSystem)
	informer := scope.Informer(key,
		informers.Typed(w.client, leases, key.Filter, &coordinationv1.Lease{}, informers.DropManagedFields))
	update := w.observer.update
	return coordinationinformers.ToLeaseIndexInformer(informer).
		AddTypedEventHandler(coordinationinformers.LeaseHandlerFuncs{
			AddFunc: func(lease *coordinationv1.Lease) { update(func() { w.found(ctx, lease) }) },
			// A deleted Lease is left to expire, since its holder is still at work.
			DeleteFunc: func(coordinationinformers.DeletedLease) { update(func() { w.observer.leaseAbandoned(false) }) },
			UpdateFunc: func(old, lease *coordinationv1.Lease) {
				// A renewal seen as it happens needs no trust in the holder's clock.
				if !reflect.DeepEqual(old.Spec, lease.Spec) {
					update(func() { w.checkAfter(ctx, duration(lease), lease, false) })
				}
			},
		})
}

func (w *leaseWatch) found(ctx context.Context, lease *coordinationv1.Lease) {
	switch age := max(0, time.Since(ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time)); {
	case w.held:
		// etcd was restored. The holder restarts, and then waits out this Lease.
		w.checkAfter(ctx, 2*duration(lease), lease, false)
	case age < duration(lease):
		w.checkAfter(ctx, duration(lease)-age, lease, false)
	default:
		w.observer.leaseAbandoned(true)
	}
}

func duration(lease *coordinationv1.Lease) time.Duration {
	return time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

func holderOf(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

// checkAfter takes seen to be live until delay has passed. No news is no proof
// that it has expired then, since the watch may be behind, so the API server is
// asked. The caller holds the observer's lock.
func (w *leaseWatch) checkAfter(
	ctx context.Context, delay time.Duration, seen *coordinationv1.Lease, afterOutage bool,
) {
	if w.expiry != nil {
		w.expiry.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		getCtx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		live, err := w.client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(getCtx, w.name, metav1.GetOptions{})
		w.observer.update(func() {
			switch {
			case w.expiry != timer || ctx.Err() != nil:
			case err != nil && !apierrors.IsNotFound(err):
				w.checkAfter(ctx, checkRetry, seen, true)
			case err == nil && !reflect.DeepEqual(live.Spec, seen.Spec):
				w.checkAfter(ctx, duration(live), live, false)
			case afterOutage:
				// The holder could not renew either. Restarted, it first waits out its own old Lease.
				w.checkAfter(ctx, 2*duration(seen), seen, false)
			default:
				w.held = false
				w.observer.leaseLapsed()
				w.observer.leaseAbandoned(err == nil)
			}
		})
	})
	w.expiry, w.held = timer, holderOf(seen) != ""
	w.observer.leaseLive(seen)
}
