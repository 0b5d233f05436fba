package revisions

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Family is a set's pods and revisions.
type Family struct {
	set     metav1.Object
	pods    owned.Family[*podcache.Pod]
	history owned.Family[*Revision]
}

// FamilyOf reads the caches.
func (h *History) FamilyOf(set metav1.Object, selector *metav1.LabelSelector) (Family, error) {
	pods, podsErr := h.pods.Of(set, selector)
	history, historyErr := h.revisions.Of(set, selector)
	Sort(history.Members)
	return Family{set: set, pods: pods, history: history}, errors.Join(podsErr, historyErr)
}

// Pods are those that the set controls and selects.
func (f Family) Pods() []*podcache.Pod { return f.pods.Members }

// Revisions are oldest first.
func (f Family) Revisions() []*Revision { return f.history.Members }

// Settled reports whether there is nothing to adopt or release.
func (f Family) Settled() bool { return f.pods.Settled() && f.history.Settled() }

// Claim adopts and releases. Read the set live first: one that is being deleted must adopt nothing.
func (h *History) Claim(ctx context.Context, f Family) error {
	return errors.Join(h.pods.Claim(ctx, f.set, f.pods), h.revisions.Claim(ctx, f.set, f.history))
}

// Forget drops a set that is gone.
func (h *History) Forget(set cache.ObjectName) {
	h.pods.Forget(set)
	h.revisions.Forget(set)
}
