// Package status is what a daemon says of itself: the state of each controller,
// and the report that the leader publishes on its Lease.
package status

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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
}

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
	// Controllers leaves out those that are disabled.
	Controllers []Controller `json:"controllers"`
	// Settings are the values of some flags, by name.
	Settings map[string]string `json:"settings,omitempty"`
}

// Publish puts r on a Lease that is about to be written.
func (r Report) Publish(lease *coordinationv1.Lease) {
	all := r.Controllers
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

// FromLease returns the report of the Lease's latest holder.
func FromLease(lease *coordinationv1.Lease) (Report, error) {
	var report Report
	if err := json.Unmarshal([]byte(lease.Annotations[annotation]), &report); err != nil {
		return Report{}, fmt.Errorf("reading annotation %s of Lease %s/%s: %w", annotation, lease.Namespace, lease.Name, err)
	}
	return report, nil
}
