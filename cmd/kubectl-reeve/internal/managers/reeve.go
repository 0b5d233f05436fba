// Package managers finds out which programs run which controllers in a cluster.
package managers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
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
	// Standbys are those that would run other controllers than the leader.
	Standbys status.Standbys `json:"standbys,omitempty"`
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
			RenewedAt: status.RenewTime(lease).UTC().Truncate(time.Second), Stale: !isHeld(lease, c.Clock.Now()),
			Standbys: status.StandbysOf(lease),
		}
		if reeve.Report, err = status.FromLease(lease); err != nil {
			reeve.Error = err.Error()
		} else if reeve.Superseded(lease) {
			continue
		}
		reeves = append(reeves, reeve)
	}
	for i := range reeves {
		reeves[i].discount(reeves)
	}
	return reeves, nil
}

// discount takes what the leaders of other Leases see to off this leader's list of what nobody runs.
func (r *Reeve) discount(all []Reeve) {
	covered := func(name string) bool {
		return slices.ContainsFunc(all, func(other Reeve) bool {
			return strings.HasPrefix(other.Lease, metav1.NamespaceSystem+"/") && (other.Runs(name) || slices.Contains(other.Unused, name))
		})
	}
	for i := range r.Unattended {
		r.Unattended[i].Controllers = slices.DeleteFunc(r.Unattended[i].Controllers, covered)
	}
	r.Unattended = slices.DeleteFunc(r.Unattended, func(u stockpod.Unattended) bool { return len(u.Controllers) == 0 })
}

func isHeld(lease *coordinationv1.Lease, now time.Time) bool {
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && now.Before(status.RenewTime(lease).Add(duration))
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
	return !r.Stale && (c.State == status.Running || c.State == status.Failing && !c.Blocked)
}

// Healthy reports whether the state is current, and shows no fault.
func (r Reeve) Healthy(now time.Time) bool {
	faulty := func(c status.Controller) bool { return c.State == status.Failing || c.Overdue() }
	return !r.Stale && r.Error == "" && !slices.ContainsFunc(r.Controllers, faulty) &&
		len(r.Unattended) == 0 && len(r.Differences()) == 0 && r.Expiring(now) == ""
}

// Differences says how each standby differs from the leader.
func (r Reeve) Differences() []string {
	var differences []string
	for _, identity := range slices.Sorted(maps.Keys(r.Standbys)) {
		standby, enabled := r.Standbys[identity], sets.New(r.Enabled()...)
		more := sets.New(standby.Controllers...).Difference(enabled).Union(sets.New(standby.Runnable...).Delete(r.Runnable()...))
		if more.Len() > 0 {
			differences = append(differences, fmt.Sprintf("standby %s would run %s, which the leader does not", identity, strings.Join(sets.List(more), ", ")))
		}
		if fewer := enabled.Delete(standby.Controllers...).Insert(standby.Unable...); fewer.Len() > 0 {
			differences = append(differences, fmt.Sprintf("standby %s would not run %s, which the leader does", identity, strings.Join(sets.List(fewer), ", ")))
		}
		if len(standby.Flags) > 0 {
			differences = append(differences, fmt.Sprintf("standby %s has another --%s than the leader", identity, strings.Join(standby.Flags, ", --")))
		}
	}
	return differences
}

// Expiring says when the leader's certificate expires, if that is within three weeks, as the alert does.
func (r Reeve) Expiring(now time.Time) string {
	const notice = 21 * 24 * time.Hour
	if r.CredentialExpiry.IsZero() || r.CredentialExpiry.Sub(now) > notice {
		return ""
	}
	return fmt.Sprintf("the client certificate of %s expires at %s", cmp.Or(r.Leader, "the last leader"), r.CredentialExpiry.Format(time.RFC3339))
}
