// Package managers finds out which programs run which controllers in a cluster.
package managers

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/status"
)

// Reeve is what the replicas of one Lease have published.
type Reeve struct {
	Lease string `json:"lease"`
	// Leader is empty once the Lease is released.
	Leader    string    `json:"leader,omitempty"`
	RenewedAt time.Time `json:"renewedAt,omitzero"`
	// Stale means that nobody holds the Lease, so the report is only the last one.
	Stale bool `json:"stale"`
	// Error is why the report cannot be read.
	Error string `json:"error,omitempty"`
	status.Report
}

// Reeves reads every Reeve Lease in a namespace. With none named, it looks in
// all, or in kube-system if the user may not do that.
func Reeves(ctx context.Context, c *kube.Cluster, namespace string) ([]Reeve, error) {
	options := metav1.ListOptions{LabelSelector: status.Label}
	leases, err := c.CoordinationV1().Leases(namespace).List(ctx, options)
	if namespace == metav1.NamespaceAll && apierrors.IsForbidden(err) {
		leases, err = c.CoordinationV1().Leases(metav1.NamespaceSystem).List(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	reeves := []Reeve{}
	for _, lease := range resource.Pointers(leases.Items) {
		reeve := Reeve{
			Lease: cache.MetaObjectToName(lease).String(), Leader: ptr.Deref(lease.Spec.HolderIdentity, ""),
			RenewedAt: renewal(lease).UTC().Truncate(time.Second), Stale: !isHeld(lease, c.Clock.Now()),
		}
		if reeve.Report, err = status.FromLease(lease); err != nil {
			reeve.Error = err.Error()
		}
		reeves = append(reeves, reeve)
	}
	return reeves, nil
}

func renewal(lease *coordinationv1.Lease) time.Time {
	return ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
}

func isHeld(lease *coordinationv1.Lease, now time.Time) bool {
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && now.Before(renewal(lease).Add(duration))
}

// State returns a controller's entry, unless it is turned off or only a shadow.
func (r Reeve) State(controller string) (status.Controller, bool) {
	if i := slices.IndexFunc(r.Controllers, func(c status.Controller) bool { return c.Name == controller && !c.Shadow }); i >= 0 {
		return r.Controllers[i], true
	}
	return status.Controller{}, false
}

// Runs reports whether a controller is at work, well or badly.
func (r Reeve) Runs(controller string) bool {
	c, _ := r.State(controller)
	return !r.Stale && (c.State == status.Running || c.State == status.Failing)
}

// Healthy reports whether the state is current, and no controller is failing.
func (r Reeve) Healthy() bool {
	return !r.Stale && r.Error == "" && !slices.ContainsFunc(r.Controllers, func(c status.Controller) bool { return c.State == status.Failing })
}
