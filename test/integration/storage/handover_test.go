package storage

import (
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// stall leaves a provisioning, an attach, a detach and a resize half done, beside some work that is finished.
// finish lets them go on, and waits for their end.
func (w world) stall() (finish func()) {
	w.T.Helper()
	for _, name := range []string{"kept", "coming", "leaving", "growing"} {
		w.addPair(name, csi(name))
	}
	w.addPair("iscsi", objects.ISCSI("$NS"))
	for name, node := range map[string]string{"kept": "a", "iscsi": "a", "leaving": "b"} {
		w.addPod(name, node, name)
	}
	w.settle()
	mends := []func(){w.cause(fakestorage.SilentAttacher, "b"), w.Cause(fakestorage.SilentProvisioner, w.Name)}
	w.create("PersistentVolumeClaim/new", objects.Claim("$NS-dynamic", "1Gi", ""))
	w.create("PersistentVolumeClaim/hopeless", objects.Claim("$NS-missing", "1Gi", ""))
	w.patch("PersistentVolumeClaim/growing", "spec: {resources: {requests: {storage: 2Gi}}}")
	w.addPod("coming", "b", "coming")
	w.remove("Pod/leaving")
	w.await(
		"PersistentVolumeClaim/new",
		`{.metadata.annotations.volume\.kubernetes\.io/storage-provisioner}`,
		fakestorage.Driver,
	)
	w.await(w.attachment("coming", "b"), "{.status.attached}", "false")
	w.await(w.attachment("leaving", "b"), "{.metadata.deletionGracePeriodSeconds}", "0")
	w.AwaitEvent("PersistentVolumeClaim/growing", "Normal", "ExternalExpanding", "")
	w.quiet(w.T)
	return func() {
		for _, mend := range mends {
			mend()
		}
		w.settle()
		w.want("Pod/coming", phase, "Running")
		w.want("PersistentVolumeClaim/growing", "{.status.capacity.storage}", "1Gi")
	}
}

// halfBind leaves what a binder does that stops after its first write. No manager may run.
func (w world) halfBind() {
	w.T.Helper()
	w.create("PersistentVolumeClaim/half", objects.Claim("$NS", "1Gi", ""))
	w.create("PersistentVolume/$NS-better", objects.Volume("$NS", "1Gi", objects.NFS))
	w.create("PersistentVolume/$NS-half", objects.Volume("$NS", "2Gi",
		"claimRef: {namespace: $NS, name: half, uid: '"+w.uid("PersistentVolumeClaim/half")+"'}, "+objects.NFS))
}

func (r *rig) wantSilence(t *testing.T, mark cluster.AuditMark, when string, except ...world) {
	t.Helper()
	r.quiet(t)
	for _, write := range env.WritesSince(t, mark, "") {
		if len(except) == 0 || write.Namespace != except[0].Name && !strings.HasPrefix(write.Name, except[0].Name) {
			t.Errorf("Invariant 9: Reeve has written %s: %s", when, write)
		}
	}
}

func (r *rig) testHandOver(t *testing.T) {
	tool := r.newWorld(t, "a")
	inline := tool.attachInlineByHand()
	stock := r.startStock(t)
	first := r.newWorld(t, "a", "b")
	finish := first.stall()
	// A hand-back is not tested with such a pod. At its start, stock would attach the volume to both Nodes.
	first.addPod("moving", "a", "leaving")
	r.quiet(t)
	stock.Kill()

	busy, mark := r.newWorld(t), env.Mark(t)
	busy.halfBind()
	d := startReeve(t, "running", noElection)
	busy.await("PersistentVolumeClaim/half", phase+" {.spec.volumeName}", "Bound $NS-half")
	r.wantSilence(t, mark, "at the takeover", busy)
	finish()
	first.want("Pod/moving", phase, "Running")
	finish = r.newWorld(t, "a", "b").stall()
	d.Stop(t)

	r.quiet(t)
	before := len(r.oracle.writesSince(0))
	busy = r.newWorld(t, "a")
	busy.halfBind()
	r.startStock(t)
	busy.await("PersistentVolumeClaim/half", phase+" {.spec.volumeName}", "Bound $NS-half")
	busy.addPair("proof", objects.ISCSI("$NS"))
	busy.runPod("proof", "a", "proof")
	r.quiet(t)
	for _, write := range r.oracle.writesSince(before) {
		// Stock writes a Node's list at its start, in an order of its own.
		if !strings.Contains(write.object, busy.Name) && !write.sameVolumesAttached {
			t.Errorf("Invariant 9: stock has written %s at the hand-back", write)
		}
	}
	finish()
	tool.want(inline, deleting, "")
}
