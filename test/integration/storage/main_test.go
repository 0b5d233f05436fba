// Package storage tests the volume controllers together, among a fake driver and fake kubelets. An oracle reads every
// write from etcd, and holds it to the invariants in docs/developing.md.
package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/history"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	controllers = "--controllers=persistentvolume-binder,attachdetach,persistentvolume-expander,ephemeral-volume,pv-protection," +
		"pvc-protection,volumeattributesclass-protection-controller,resourceclaim-controller,selinux-warning-controller"
	noElection = "--leader-elect=false"

	// quietPeriod is how long nothing must change before a manager is taken to have done all that it will.
	quietPeriod = 700 * time.Millisecond

	phase  = "{.status.phase}"
	listed = "{.status.volumesAttached[*].name}"
)

var env harness.Env

func TestMain(m *testing.M) { harness.Main(m, &env, cluster.BuiltinServiceAccounts) }

func TestStorage(t *testing.T) {
	r := newRig(t)
	t.Run("behaviour", r.testBehaviour)
	t.Run("races", r.testRaces)
	if harness.Try(env.AtLeast(37)).Must(t) { // no earlier release has DeviceTaintRules by default
		t.Run("device taints", r.testDeviceTaints)
	}
	t.Run("takeover and hand-back", r.testHandOver)
	t.Run("histories", r.testHistories)
	t.Run("stock", r.testAgainstStock)
	t.Run("sidelines", r.testSidelinesAgainstStock)
	for _, write := range env.WritesSince(t, 0, "") {
		if write.Verb == "delete" && write.Resource == "persistentvolumes" {
			t.Errorf("Invariant 3: Reeve has deleted a volume: %s", write)
		}
	}
}

// rig is all that watches and surrounds a manager.
type rig struct {
	*fakestorage.Storage
	env     *harness.Env
	oracle  *oracle
	history *history.History
}

func newRig(t *testing.T) *rig {
	t.Helper()
	return newRigOn(t, &env)
}

// ownCluster is for a test that the others' objects or managers would disturb.
func ownCluster(t *testing.T) *harness.Env {
	t.Helper()
	return &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
}

func newRigOn(t *testing.T, e *harness.Env) *rig {
	t.Helper()
	r := &rig{Storage: fakestorage.Start(t, e.Client), env: e, oracle: newOracle()}
	r.history = history.Follow(
		t,
		e.Cluster,
		func(key string) bool { return !strings.HasPrefix(key, "leases/") },
		r.oracle.judge,
	)
	return r
}

// daemon is Reeve behind a proxy of its own.
type daemon struct {
	*harness.Daemon
	*cluster.Proxy
}

func startReeve(t *testing.T, state string, flags ...string) daemon {
	t.Helper()
	proxy := env.StartProxy(t)
	d := daemon{
		env.StartAt(t, proxy.URL(), append([]string{controllers, "--use-service-account-credentials"}, flags...)...),
		proxy,
	}
	d.AwaitAll(t, state, "")
	return d
}

// startStock resyncs often, since nothing else gives a new volume to a claim that waits.
func (r *rig) startStock(t *testing.T, flags ...string) *cluster.Process {
	t.Helper()
	common := []string{
		controllers,
		noElection,
		"--pvclaimbinder-sync-period=1s",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
	}
	stock := harness.Try(r.env.StartStock(slices.Concat(common, flags)...)).Must(t)
	t.Cleanup(stock.Kill)
	return stock
}

// quiet returns once no object has changed for quietPeriod.
func (r *rig) quiet(tb testing.TB) {
	tb.Helper()
	last, since := -1, time.Now()
	harness.Eventually(tb, func(ctx context.Context) error {
		err := r.history.CatchUp(ctx)
		if writes := len(r.oracle.writesSince(0)); writes != last {
			last, since = writes, time.Now()
		}
		if time.Since(since) < quietPeriod {
			return errors.Join(err, fmt.Errorf("objects keep changing: %v", r.oracle.writesSince(max(0, last-5))))
		}
		return err
	})
}

// world is a namespace with Nodes and classes of its own, whose names begin with its. "$NS" stands for that.
type world struct {
	harness.Space
	*rig
	// underStock allows for the intended differences.
	underStock bool
}

func (r *rig) newWorld(t *testing.T, nodes ...string) world {
	t.Helper()
	w := world{Space: r.env.NewSpace(t), rig: r}
	for _, node := range nodes {
		w.create(
			"Node/$NS-"+node,
			fmt.Sprintf(`{metadata: {annotations: {%s: 'true'}, labels: {kubernetes.io/hostname: $NS-%s, world: $NS}},
			status: {conditions: [{type: Ready, status: 'True'}], allocatable: {pods: 10}, capacity: {pods: 10}}}`, fakestorage.ManagedAnnotation, node),
		)
	}
	w.create("StorageClass/$NS-dynamic", "{provisioner: "+fakestorage.Driver+", allowVolumeExpansion: true}")
	return w
}

func (w world) in(t *testing.T) world {
	t.Helper()
	w.T = t
	return w
}

func (w world) expand(text string) string { return strings.ReplaceAll(text, "$NS", w.Name) }

func (w world) create(object, fields string) {
	w.T.Helper()
	w.Create(w.expand(object), w.expand(fields))
}

func (w world) patch(object, patch string, subresource ...string) {
	w.T.Helper()
	w.Patch(w.expand(object), w.expand(patch), subresource...)
}

func (w world) remove(object string) {
	w.T.Helper()
	w.Delete(w.expand(object))
}

func (w world) await(object, template, want string) {
	w.T.Helper()
	w.Await(w.expand(object), template, w.expand(want))
}

func (w world) want(object, template, want string) {
	w.T.Helper()
	w.Want(w.expand(object), template, w.expand(want))
}

func (w world) uid(object string) string {
	w.T.Helper()
	return w.Read(w.expand(object), "{.metadata.uid}")
}

func (w world) cause(trouble fakestorage.Trouble, node string) (mend func()) {
	return w.Cause(trouble, w.Name+"-"+node)
}

// csi is the source of a volume of the fake driver.
func csi(disk string) string {
	return "csi: {driver: " + fakestorage.Driver + ", volumeHandle: $NS-" + disk + "}"
}

// dataDisk is what a Node calls csi("data").
const dataDisk = "kubernetes.io/csi/" + fakestorage.Driver + "^$NS-data"

func (w world) attachment(disk, node string) string {
	return "VolumeAttachment/" + fakestorage.Disk{Handle: w.Name + "-" + disk}.Attachment(w.Name+"-"+node)
}

// addPair creates a claim and a volume of one name, and waits until they are bound.
func (w world) addPair(name, source string) {
	w.T.Helper()
	w.create(
		"PersistentVolume/$NS-"+name,
		objects.Volume("$NS-dynamic", "1Gi", "claimRef: {namespace: $NS, name: "+name+"}, "+source),
	)
	w.create("PersistentVolumeClaim/"+name, objects.Claim("$NS-dynamic", "1Gi", "volumeName: $NS-"+name))
	w.await("PersistentVolumeClaim/"+name, phase, "Bound")
}

func podOn(node, spec string) string {
	return "spec: {nodeName: $NS-" + node + ", containers: [{name: app, image: app}], " + spec + "}"
}

func (w world) addPod(name, node, claim string) {
	w.T.Helper()
	w.create("Pod/"+name, podOn(node, objects.Mounting(claim)))
}

func (w world) runPod(name, node, claim string) {
	w.T.Helper()
	w.addPod(name, node, claim)
	w.await("Pod/"+name, phase, "Running")
}

// forceOut deletes a pod without waiting for its kubelet.
func (w world) forceOut(pod string) {
	w.T.Helper()
	harness.Must(
		w.T,
		w.Client.CoreV1().Pods(w.Name).Delete(w.T.Context(), pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}),
	)
}

const outOfService = "spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}"
