// Package status is what a daemon says of itself: the state of each controller,
// and the report that the leader publishes on its Lease.
package status

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// State is what a controller is doing.
type State string

// The states of a controller.
const (
	Disabled State = "disabled"
	Waiting  State = "waiting"
	Syncing  State = "syncing"
	Standby  State = "standby"
	Running  State = "running"
	Failing  State = "failing"
	// Shadowing is Running for a controller that only compares: another program does its job.
	Shadowing State = "shadowing"
)

// Controller is one controller's state.
type Controller struct {
	Name   string    `json:"name"`
	State  State     `json:"state"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	// Shadow marks a controller that does no job, whatever its state.
	Shadow bool `json:"shadow,omitempty"`
	// Named marks a controller that --controllers asks for by name or group, not only by "*".
	Named bool `json:"named,omitempty"`
	// Starting marks a controller that is waiting only to learn whether it may run.
	Starting bool `json:"starting,omitempty"`
	// Blocked marks a controller that is failing before it could start.
	Blocked bool `json:"blocked,omitempty"`
}

// Runnable reports whether the controller does its job, or would if its replica led.
func (c Controller) Runnable() bool {
	return !c.Shadow && !c.Blocked && c.State != Disabled && (c.State != Waiting || c.Starting)
}

// Overdue reports whether the controller waits although it was named, which is a fault.
func (c Controller) Overdue() bool { return c.Named && !c.Shadow && c.State == Waiting }

// Label is on every Lease that has a report.
const Label = "reeve.dev/manager"

const (
	annotation = "reeve.dev/status"
	// longestReason bounds the Lease, which must be renewed whatever an error says.
	longestReason = 600
)

// Report travels with the renewals of the Lease. So it costs no write and no
// right of its own, and is stale exactly when the Lease is released or has expired.
type Report struct {
	Version string `json:"version"`
	// Holder has published it. kube-controller-manager leaves the report on a Lease that it takes.
	Holder string `json:"holder,omitempty"`
	// Controllers leaves out those that are disabled.
	Controllers []Controller `json:"controllers"`
	// Settings are the values of some flags, by name.
	Settings map[string]string `json:"settings,omitempty"`
	// Stock is what the leader knows of kube-controller-manager that the cluster does not show.
	Stock stockpod.Hints `json:"stock,omitzero"`
	// Unused are the controllers that nobody is meant to run.
	Unused []string `json:"unused,omitempty"`
	// Dropped are those that an earlier leader ran, and that this one's --controllers does not mention.
	Dropped []string `json:"dropped,omitempty"`
	// Unattended is what the leader sees nobody run. It does not see the replicas of other Leases.
	Unattended []stockpod.Unattended `json:"unattended,omitempty"`
	// CredentialExpiry is when the leader's client certificate expires, if it has one.
	CredentialExpiry time.Time `json:"credentialExpiry,omitzero"`
}

// Enabled names the controllers that are turned on, other than as shadows.
func (r Report) Enabled() []string {
	return r.names(func(c Controller) bool { return c.State != Disabled && !c.Shadow })
}

// Runnable names those of them that can run.
func (r Report) Runnable() []string { return r.names(Controller.Runnable) }

// Ran names those of them that were seen to: one that is starting may yet have to wait.
func (r Report) Ran() []string {
	return r.names(func(c Controller) bool { return c.Runnable() && !c.Starting })
}

func (r Report) names(test func(Controller) bool) []string {
	var names []string
	for _, controller := range r.Controllers {
		if test(controller) {
			names = append(names, controller.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Publish puts r on a Lease that is about to be written.
func (r Report) Publish(lease *coordinationv1.Lease) {
	all := r.Controllers
	r.Holder = ptr.Deref(lease.Spec.HolderIdentity, "")
	r.Controllers = make([]Controller, 0, len(all))
	for _, controller := range all {
		if controller.State == Disabled {
			continue
		}
		if len(controller.Reason) > longestReason {
			controller.Reason = strings.ToValidUTF8(controller.Reason[:longestReason], "") + "..."
		}
		controller.Since = controller.Since.UTC().Truncate(time.Second)
		r.Controllers = append(r.Controllers, controller)
	}
	text, err := json.Marshal(r)
	utilruntime.Must(err)
	metav1.SetMetaDataLabel(&lease.ObjectMeta, Label, "true")
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotation, string(text))
}

// Withdraw takes the report off a Lease that is about to be written.
func Withdraw(lease *coordinationv1.Lease) {
	delete(lease.Labels, Label)
	delete(lease.Annotations, annotation)
}

// Superseded reports whether a program that publishes no report has taken the Lease since.
func (r Report) Superseded(lease *coordinationv1.Lease) bool {
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	return r.Holder != "" && holder != "" && holder != r.Holder
}

// FromLease returns the report of the Lease's latest holder.
func FromLease(lease *coordinationv1.Lease) (Report, error) {
	var report Report
	if err := json.Unmarshal([]byte(lease.Annotations[annotation]), &report); err != nil {
		return Report{}, fmt.Errorf("reading annotation %s of Lease %s/%s: %w", annotation, lease.Namespace, lease.Name, err)
	}
	return report, nil
}
