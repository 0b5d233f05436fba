package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const scheduleRetry = 200 * time.Millisecond

// simulator stands in for the scheduler and the kubelets. It binds pods to
// schedulable nodes in turn, reports them ready, and finishes their deletion.
// No container runs. It leaves alone a pod that names another scheduler.
type simulator struct {
	client kubernetes.Interface
	pods   corelisters.PodLister
	nodes  corelisters.NodeLister
	queue  *worker.Queue
	pulls  func(image string) bool

	addresses *atomic.Uint32
	bound     int // the queue has one worker
}

// SimulateNodes registers ready nodes, and runs their pods until ctx ends.
func (c *Cluster) SimulateNodes(ctx context.Context, names ...string) error {
	return c.SimulateNodesThatPull(ctx, func(string) bool { return true }, names...)
}

// SimulateNodesThatPull is SimulateNodes with nodes on which a pod stays
// Pending unless pulls accepts its first image.
func (c *Cluster) SimulateNodesThatPull(ctx context.Context, pulls func(image string) bool, names ...string) error {
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	pods := factory.Core().V1().Pods()
	s := &simulator{client: c.Client, pulls: pulls, pods: pods.Lister(), nodes: factory.Core().V1().Nodes().Lister(), addresses: &c.podAddresses}
	s.queue = worker.NewQueue("", 1, s.syncPod)
	if err := c.RegisterNodes(ctx, nil, names...); err != nil {
		return err
	}
	// What it would log, it retries.
	ctx = klog.NewContext(ctx, klog.Logger{})
	factory.StartWithContext(ctx)
	loop := worker.Loop{Queues: []*worker.Queue{s.queue}, Handlers: []worker.Handler{worker.Enqueue[*corev1.Pod](pods.TypedInformer(), s.queue)}}
	go func() { _ = loop.Run(ctx) }()
	return nil
}

func (s *simulator) syncPod(ctx context.Context, key cache.ObjectName) error {
	pod, err := s.pods.Pods(key.Namespace).Get(key.Name)
	switch {
	case err != nil || pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
	case pod.DeletionTimestamp != nil:
		err = s.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case pod.Spec.NodeName == "":
		err = s.bind(ctx, pod)
	case pod.Status.Phase == corev1.PodPending && s.pulls(pod.Spec.Containers[0].Image):
		err = s.run(ctx, pod.DeepCopy())
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *simulator) bind(ctx context.Context, pod *corev1.Pod) error {
	nodes, err := s.nodes.List(labels.SelectorFromSet(pod.Spec.NodeSelector))
	if err != nil {
		return err
	}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	ignoresCordon := corev1helpers.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &cordon, false)
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	var open []string
	for _, node := range nodes {
		if fits, _ := affinity.Match(node); fits && (!node.Spec.Unschedulable || ignoresCordon) {
			open = append(open, node.Name)
		}
	}
	if len(open) == 0 {
		s.queue.AddAfter(cache.MetaObjectToName(pod), scheduleRetry)
		return nil
	}
	slices.Sort(open)
	s.bound++
	return s.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: open[s.bound%len(open)]},
	}, metav1.CreateOptions{})
}

func (s *simulator) run(ctx context.Context, pod *corev1.Pod) error {
	nth := s.addresses.Add(1) + 1
	objects.SetRunning(pod, fmt.Sprintf("10.244.%d.%d", nth>>8&0xff, nth&0xff))
	_, err := s.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
