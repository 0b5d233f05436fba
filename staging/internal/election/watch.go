package election

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/klog/v2"
)

// watchLease wakes a standby when the Lease is released, and warns when its
// holder runs other controllers than this replica would.
func (e *Elector) watchLease(ctx context.Context) {
	logger := klog.FromContext(ctx)
	warnedAbout := ""
	observe := func(lease *coordinationv1.Lease) {
		theirs, recorded := lease.Annotations[controllersAnnotation]
		switch current := holder(lease); {
		case current == "":
			e.tryNow()
		case recorded && theirs != e.controllers && current != warnedAbout:
			warnedAbout = current
			logger.Error(nil, "The leader runs other controllers than this replica, and only the leader's set runs. "+
				"Give replicas of one Lease the same --controllers, or give this one its own --leader-elect-resource-name",
				"leader", current, "leaderControllers", theirs, "ownControllers", e.controllers)
		}
	}

	informer := coordinationinformers.NewTypedFilteredLeaseInformer(e.config.Client, e.config.ResourceNamespace, 0, nil, func(opts *metav1.ListOptions) {
		opts.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, e.config.ResourceName).String()
	})
	// Not on deletion: the holder of a deleted Lease is still at work.
	if _, err := informer.AddTypedEventHandler(coordinationinformers.LeaseHandlerFuncs{
		AddFunc:    observe,
		UpdateFunc: func(_, lease *coordinationv1.Lease) { observe(lease) },
	}); err != nil {
		logger.Error(err, "Cannot watch the Lease, so a hand-over waits for the next poll")
		return
	}
	informer.RunWithContext(ctx)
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
