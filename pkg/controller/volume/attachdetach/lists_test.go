package attachdetach

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// slowNodes answers a patch when the test has received it.
type slowNodes struct {
	corev1client.NodeInterface
	patches chan *corev1.Node
}

func (n slowNodes) Patch(_ context.Context, _ string, _ types.PatchType, data []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Node, error) {
	var sent corev1.Node
	err := json.Unmarshal(data, &sent)
	n.patches <- sent.DeepCopy()
	sent.ResourceVersion += "0"
	sent.Status.VolumesInUse = []corev1.UniqueVolumeName{"mounted"} // the kubelet has come first
	return &sent, err
}

func TestEditsThatWaitGoOutTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := slowNodes{patches: make(chan *corev1.Node)}
		w, results := newListWriter(client), map[volumes.Name]chan error{}
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"},
			Status:     corev1.NodeStatus{VolumesAttached: []corev1.AttachedVolume{{Name: "flex", DevicePath: "/dev/x"}, {Name: "mounted"}}},
		}
		for _, name := range []volumes.Name{"first", "second", "mounted", "third"} {
			result := make(chan error, 1)
			results[name] = result
			edit := listEdit{name: name, add: name != "mounted", allowed: func(state nodeState) bool { return !state.inUse }}
			go func() { result <- w.write(t.Context(), node, edit) }()
			synctest.Wait()
		}
		first, second := <-client.patches, <-client.patches
		if first.ResourceVersion != "1" || second.ResourceVersion != "10" || second.Status.VolumesAttached[0].DevicePath != "/dev/x" ||
			!slices.Equal(listedOn(second), []string{"flex", "mounted", "first", "second", "third"}) {
			t.Errorf("The patches are %v and %v", first, second)
		}
		for name, result := range results {
			if err := <-result; apierrors.IsConflict(err) != (name == "mounted") {
				t.Errorf("%s: %v", name, err)
			}
		}
		if len(w.lines) > 0 {
			t.Error("The Node is still remembered")
		}
	})
}
