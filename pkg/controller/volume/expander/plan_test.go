package expander

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// growing returns a claim of 1Gi that asks for 2Gi, and its volume.
func growing(t *testing.T, source string) (claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) {
	t.Helper()
	const fields = "{metadata: {name: c, uid: u}, spec: {resources: {requests: {storage: 2Gi}}}, status: {phase: Bound, capacity: {storage: 1Gi}}}"
	if yaml.UnmarshalStrict([]byte(fields), &claim) != nil ||
		yaml.UnmarshalStrict([]byte("spec: {claimRef: {name: c, uid: u}, capacity: {storage: 1Gi}, "+source+"}"), &volume) != nil {
		t.Fatalf("%s is no source", source)
	}
	return claim, volume
}

func TestOthersGrowAllButFlex(t *testing.T) {
	for source, want := range map[string]string{
		"csi: {driver: d, volumeHandle: h}": "", "nfs: {server: s, path: /}": "", "gcePersistentDisk: {pdName: a}": "pd.csi.storage.gke.io",
	} {
		claim, volume := growing(t, source)
		p, resizer := planGrowth(claim, volume, time.Time{}), ""
		if p.claim != nil {
			resizer = p.claim.Annotations[resizerAnnotation]
		}
		if p.notice.Reason != "ExternalExpanding" || p.volume != nil || resizer != want {
			t.Errorf("%s: %+v", source, p)
		}
		claim.UID = "another"
		if p := planGrowth(claim, volume, time.Time{}); p != (plan{}) {
			t.Errorf("%s, of another claim: %+v", source, p)
		}
	}
}

func TestFlexBookkeeping(t *testing.T) {
	const begun, grown = "1Gi/1Gi ControllerResizeInProgress 1 ", "1Gi/2Gi ControllerResizeInProgress 1 "
	for mode, want := range map[string][]string{
		"Filesystem": {begun, grown, "1Gi/2Gi NodeResizePending 2 ", "1Gi/2Gi NodeResizePending 2 1Gi"},
		"Block":      {begun, grown, "2Gi/2Gi  0 "},
	} {
		claim, volume := growing(t, "flexVolume: {driver: x/y}, volumeMode: "+mode)
		var have []string
		for range want {
			if p := planGrowth(claim, volume, time.Time{}); p.claim != nil {
				claim = p.claim
			} else if p.volume != nil {
				volume = p.volume
			}
			have = append(have, fmt.Sprintf("%s/%s %s %d %s", claim.Status.Capacity.Storage(), volume.Spec.Capacity.Storage(),
				claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage], len(claim.Status.Conditions), volume.Annotations[volumes.PreResizeCapacity]))
			// A resize under way keeps its size.
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("3Gi")
		}
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
		if !slices.Equal(have, want) || planGrowth(claim, volume, time.Time{}) != (plan{}) {
			t.Errorf("%s: %q", mode, have)
		}
		claim.Status.Capacity = volume.Spec.Capacity
		if p := planGrowth(claim, volume, time.Time{}); mode == "Filesystem" && (p.volume == nil || len(p.volume.Annotations) > 0) {
			t.Errorf("After the kubelet's part: %+v", p)
		}
	}
}
