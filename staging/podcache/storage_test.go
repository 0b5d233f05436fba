package podcache

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestStorage(t *testing.T) {
	const (
		claim   = "spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]}, "
		deleted = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}, "
	)
	claims := []VolumeClaim{{Volume: "v", Claim: "c"}}
	for fields, want := range map[string]*Storage{
		"spec: {volumes: [{name: a, projected: {}}, {name: b, csi: {driver: d}}]}": nil,
		"metadata: {name: p}, spec: {volumes: [{name: v, ephemeral: {}}]}":         {Claims: []VolumeClaim{{Volume: "v", Claim: "p-v", Ephemeral: true}}},

		claim + "status: {phase: Failed}": {Claims: claims, Terminated: true},
		claim + deleted:                   {Claims: claims, Terminated: true},
		claim + deleted + "status: {containerStatuses: [{state: {waiting: {}}}, {state: {terminated: {}}}]}": {Claims: claims, Terminated: true},
		claim + deleted + "status: {ephemeralContainerStatuses: [{state: {running: {}}}]}":                   {Claims: claims},
		claim + "status: {containerStatuses: [{state: {terminated: {}}}]}":                                   {Claims: claims},

		"spec: {resourceClaims: [{name: a, resourceClaimName: c}, {name: b, resourceClaimTemplateName: t}]}, status: {resourceClaimStatuses: [{name: b}]}": {
			Devices: []DeviceClaim{{Name: "a", Claim: "c"}, {Name: "b", Template: "t", Recorded: true}},
		},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &pod); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, storageOf(&pod)); diff != "" {
			t.Errorf("%s: %s", fields, diff)
		}
	}
}
