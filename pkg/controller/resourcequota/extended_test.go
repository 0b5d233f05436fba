package resourcequota

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const gpus = "requests.a.io/gpu"

// gpuNamespace feeds a controller's caches and handlers by hand. Its queues have no workers.
type gpuNamespace struct {
	*Controller
	t     *testing.T
	quota *corev1.ResourceQuota
}

func idleInformer[T index.Object](example runtime.Object) cache.TypedSharedIndexInformer[T] {
	return cache.NewTypedSharedIndexInformer[T](cache.NewSharedIndexInformer(&cache.ListWatch{}, example, 0, cache.Indexers{}))
}

// deliver stores a change and hands it to a handler, as an informer does.
func deliver[T index.Object](informer cache.TypedSharedIndexInformer[T], handle func(worker.Change[T]), old, current T) {
	var none T
	if current == none {
		_ = informer.GetStore().Delete(old)
	} else {
		_ = informer.GetStore().Update(current)
	}
	handle(worker.Change[T]{Old: old, New: current})
}

// newGPUNamespace must be called in a synctest bubble.
func newGPUNamespace(t *testing.T) gpuNamespace {
	t.Helper()
	c, err := New(Config{
		Clock:         clock.RealClock{},
		Pods:          idleInformer[*podcache.Pod](&corev1.Pod{}),
		DeviceClaims:  idleInformer[*resourcev1.ResourceClaim](&resourcev1.ResourceClaim{}),
		DeviceClasses: idleInformer[*resourcev1.DeviceClass](&resourcev1.DeviceClass{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = worker.Loop{Queues: []*worker.Queue{c.primary, c.priority}}.Run(t.Context()) }()
	synctest.Wait()
	n := gpuNamespace{c, t, parse[corev1.ResourceQuota](t, "{metadata: {namespace: a, resourceVersion: '1'}, spec: {hard: {"+gpus+": 9}}}")}
	c.usageIn("a").track(n.quota)
	return n
}

func (n gpuNamespace) pod(name string) *podcache.Pod {
	return pod(n.t, fmt.Sprintf("{metadata: {namespace: a, name: %s, uid: %[1]s, resourceVersion: '2'}, spec: {containers: [{resources: {requests: {a.io/gpu: 1}}}]}}", name))
}

// claim returns one that the scheduler has made for a pod.
func (n gpuNamespace) claim(pod string, devices int) *resourcev1.ResourceClaim {
	return parse[resourcev1.ResourceClaim](n.t, fmt.Sprintf(`{metadata: {namespace: a, name: %s, resourceVersion: '3', annotations: {%s: "true"},
  ownerReferences: [{apiVersion: v1, kind: Pod, name: %[1]s, uid: %[1]s, controller: true}]},
  spec: {devices: {requests: [{exactly: {deviceClassName: gpu, count: %[3]d}}]}}}`, pod, resourcev1.ExtendedResourceClaimAnnotation, devices))
}

func (n gpuNamespace) changePod(old, current *podcache.Pod) {
	deliver(n.config.Pods, n.podChanged, old, current)
}

func (n gpuNamespace) changeClaim(old, current *resourcev1.ResourceClaim) {
	deliver(n.config.DeviceClaims, n.deviceClaimChanged, old, current)
}

func (n gpuNamespace) addClass() {
	deliver(n.config.DeviceClasses, n.deviceClassChanged, nil, &resourcev1.DeviceClass{
		ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: resourcev1.DeviceClassSpec{ExtendedResourceName: new("a.io/gpu")},
	})
}

func (n gpuNamespace) want(when string, used, released int64) {
	n.t.Helper()
	total, entry := n.total(n.quota)[gpus], n.namespaces["a"].quotas[""].entries[gpus]
	if total.Value() != used || entry.released.Value() != released {
		n.t.Errorf("%s: want %d used and %d released, have %s and %s", when, used, released, &total, &entry.released)
	}
}

func TestAPodsOwnClaimCountsOnce(t *testing.T) {
	for _, order := range []string{"pod claim class", "pod class claim", "claim class pod"} {
		synctest.Test(t, func(t *testing.T) {
			n := newGPUNamespace(t)
			pod, claim := n.pod("a"), n.claim("a", 3)
			add := map[string]func(){
				"pod": func() { n.changePod(nil, pod) }, "claim": func() { n.changeClaim(nil, claim) }, "class": n.addClass,
			}
			for step := range strings.FieldsSeq(order) {
				add[step]()
			}
			n.want(order, 3, 0)

			namesake := n.pod("a")
			namesake.UID, namesake.Quota = "other", pod.Quota
			n.changePod(pod, namesake)
			n.want("Another pod has its name", 4, 0)
			n.changePod(namesake, pod)
			n.changeClaim(claim, nil)
			if n.want("The claim has gone", 1, 0); len(n.extended.covered)+len(n.extended.coveredIn) > 0 {
				t.Errorf("It still holds %v and %v", n.extended.covered, n.extended.coveredIn)
			}
		})
	}
}

// To release the pod's request would cancel the charge of another pod that is on its way.
func TestAPodLeavesItsDevicesToItsClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newGPUNamespace(t)
		n.addClass()
		claiming, plain := n.pod("claiming"), n.pod("plain")
		n.changePod(nil, claiming)
		n.changePod(nil, plain)
		n.changeClaim(nil, n.claim("claiming", 1))
		n.changePod(claiming, nil)
		n.want("A pod with a claim has gone", 2, 0)
		n.changePod(plain, nil)
		n.want("A pod without one has gone", 1, 1)
	})
}

// Allocations stand for the cost, since they do not depend on the machine's load.
func TestAPodEventCostsTheSameAmongManyClaims(t *testing.T) {
	costAmong := func(pods int) (allocations float64) {
		synctest.Test(t, func(t *testing.T) {
			n := newGPUNamespace(t)
			n.addClass()
			for i := range pods {
				n.changePod(nil, n.pod(fmt.Sprint("p", i)))
				n.changeClaim(nil, n.claim(fmt.Sprint("p", i), 1))
			}
			n.want("At first", int64(pods), 0)
			pod := n.pod("p0")
			allocations = testing.AllocsPerRun(20, func() {
				n.changePod(pod, nil)
				n.changePod(nil, pod)
				n.total(n.quota)
			})
		})
		return allocations
	}
	if few, many := costAmong(10), costAmong(200); many > 1.25*few {
		t.Errorf("It allocates %.0f times among 10 pods, and %.0f times among 200", few, many)
	}
}
