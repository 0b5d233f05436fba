package election

import (
	"context"
	"reflect"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
)

// watchLease wakes a standby when the Lease is released.
func (e *Elector) watchLease(ctx context.Context) {
	key := informers.Key{
		Resource: coordinationv1.SchemeGroupVersion.WithResource("leases"),
		Filter: informers.Filter{
			Namespace: e.config.ResourceNamespace,
			Fields:    fields.OneTermEqualSelector(metav1.ObjectNameField, e.config.ResourceName).String(),
		},
		Type: reflect.TypeFor[Elector](),
	}
	leases := e.config.Client.CoordinationV1().Leases(key.Filter.Namespace)
	build := informers.Typed(e.config.Client, leases, key.Filter, &coordinationv1.Lease{}, informers.DropManagedFields)
	observe := func(lease *coordinationv1.Lease) {
		if holder(lease) == "" {
			e.tryNow()
		}
	}
	first := true
	err := e.config.Informers.Maintain(ctx, func(_ context.Context, scope *informers.Scope) error {
		if !first {
			// etcd was restored, and the Lease with it. Whoever held it then holds it again.
			e.update(func() { e.endRound() })
		}
		first = false
		// Not on deletion: the holder of a deleted Lease is still at work.
		_, err := coordinationinformers.ToLeaseIndexInformer(scope.Informer(key, build)).
			AddTypedEventHandler(coordinationinformers.LeaseHandlerFuncs{
				AddFunc:    observe,
				UpdateFunc: func(_, lease *coordinationv1.Lease) { observe(lease) },
			})
		return err
	})
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot watch the Lease, so a hand-over waits for the next poll")
	}
}

// tryNow cuts a standby's poll short, since each round begins with a try.
func (e *Elector) tryNow() {
	e.update(func() {
		// The first try is under way anyhow, and must not be cut off.
		if e.term == nil && e.decided {
			e.endRound()
		}
	})
}
