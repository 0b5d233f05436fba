package endpointslice

import (
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// member is a pod as one Service lists it in one family. It is made into an
// endpoint only for a slice that changes, which keeps a large Service cheap.
type member struct {
	pod                     *podcache.Pod
	group                   *group
	address, zone, hostname string
	ready                   bool
	// placed is whether an existing slice holds it.
	placed bool
}

func (m *member) endpoint() discoveryv1.Endpoint {
	return discoveryv1.Endpoint{
		Addresses:  []string{m.address},
		Conditions: discoveryv1.EndpointConditions{Ready: new(m.ready), Serving: new(m.pod.Ready), Terminating: new(m.pod.DeletionTimestamp != nil)},
		Hostname:   optional(m.hostname),
		NodeName:   optional(m.pod.NodeName),
		Zone:       optional(m.zone),
		TargetRef:  backends.Reference(m.pod),
	}
}

// matches reports whether e is what endpoint gives, hints aside.
func (m *member) matches(e *discoveryv1.Endpoint) bool {
	return len(e.Addresses) == 1 && e.Addresses[0] == m.address &&
		is(e.Conditions.Ready, m.ready) && is(e.Conditions.Serving, m.pod.Ready) && is(e.Conditions.Terminating, m.pod.DeletionTimestamp != nil) &&
		ptr.Deref(e.Hostname, "") == m.hostname && ptr.Deref(e.NodeName, "") == m.pod.NodeName && ptr.Deref(e.Zone, "") == m.zone &&
		backends.RefersTo(e.TargetRef, m.pod)
}

func is(condition *bool, want bool) bool { return condition != nil && *condition == want }

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
