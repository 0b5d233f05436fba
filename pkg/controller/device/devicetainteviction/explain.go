package devicetainteviction

import (
	"time"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// EvictsAt returns when a rule drives a pod out because of one claim, and whether it ever does.
func EvictsAt(rule *resourcev1.DeviceTaintRule, claim *resourcev1.ResourceClaim, pod *podcache.Pod) (time.Time, bool) {
	var causes []cause
	for _, device := range devices.Allocated(claim) {
		causes = append(causes, causesOn(&device, nil, []*resourcev1.DeviceTaintRule{rule})...)
	}
	if len(causes) == 0 || !runsOn(pod, claim) {
		return time.Time{}, false
	}
	return earliest(causes).due, true
}
