// Package fakekubelet simulates kubelets closely enough for Kubernetes' own tests of controllers:
// exit codes, restarts, probes, logs and exec. It goes by a pod's spec alone.
//
// No image is read and no process is started. A shell script is interpreted, on files in memory,
// and any other program is taken for a server, which runs until it is stopped.
package fakekubelet

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// kubelets runs the pods of all the Nodes.
type kubelets struct {
	client kubernetes.Interface
	lister corelisters.PodLister
	queue  *worker.Queue
	nodes  []string
	disk   *disk
	// lifetime outlasts the sync that starts a pod.
	lifetime context.Context

	// mu guards what follows, and the state of each pod and container.
	mu        sync.Mutex
	pods      map[cache.ObjectName]*pod
	addresses int
}

// Start registers ready Nodes, and runs the pods that a scheduler binds to them until ctx ends.
func Start(ctx context.Context, c *cluster.Cluster, nodes ...string) error {
	ctx = klog.NewContext(ctx, klog.Logger{}) // what it would log, it retries
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	pods := factory.Core().V1().Pods()
	k := &kubelets{
		client: c.Client, lister: pods.Lister(), nodes: nodes, lifetime: ctx,
		disk: &disk{files: map[string][]byte{}}, pods: map[cache.ObjectName]*pod{},
	}
	k.queue = worker.NewQueue("", 4, k.sync)

	server := httptest.NewTLSServer(k.handler())
	context.AfterFunc(ctx, server.Close)
	if err := c.RegisterNodes(ctx, server.Listener.Addr().(*net.TCPAddr), nodes...); err != nil {
		return err
	}
	factory.StartWithContext(ctx)
	loop := worker.Loop{
		Queues:   []*worker.Queue{k.queue},
		Handlers: []worker.Handler{worker.Enqueue[*corev1.Pod](pods.TypedInformer(), k.queue)},
	}
	go func() { _ = loop.Run(ctx) }()
	return nil
}

func (k *kubelets) sync(ctx context.Context, key cache.ObjectName) error {
	stored, _ := k.lister.Pods(key.Namespace).Get(key.Name) // nil once it is gone
	if k.forgetIfGone(key, stored); stored == nil || !slices.Contains(k.nodes, stored.Spec.NodeName) {
		return nil
	}
	var err error
	client := k.client.CoreV1().Pods(key.Namespace)
	switch reported := k.reconcile(key, stored); {
	case !equality.Semantic.DeepEqual(reported.Status, stored.Status):
		_, err = client.UpdateStatus(ctx, reported, metav1.UpdateOptions{})
	case stored.DeletionTimestamp != nil && finished(stored):
		err = client.Delete(ctx, key.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(stored.UID)),
		})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (k *kubelets) forgetIfGone(key cache.ObjectName, stored *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.pods[key]; p != nil && (stored == nil || stored.UID != p.UID) {
		p.stop()
		delete(k.pods, key)
	}
}

// reconcile starts or stops the pod's containers, and returns it with the status to report.
func (k *kubelets) reconcile(key cache.ObjectName, stored *corev1.Pod) *corev1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	p, reported := k.pods[key], stored.DeepCopy()
	switch {
	case finished(stored):
		if p != nil {
			p.stop()
		}
		return reported
	case p == nil && k.hostPortIsTaken(stored):
		reported.Status.Phase, reported.Status.Reason = corev1.PodFailed, "NodePorts"
		return reported
	case p == nil:
		k.addresses++
		p = k.startPod(stored, fmt.Sprintf("10.244.%d.%d", k.addresses/250, k.addresses%250+2))
		k.pods[key] = p
	}
	if stored.DeletionTimestamp != nil {
		p.stop()
	}
	p.report(reported)
	return reported
}

func (k *kubelets) hostPortIsTaken(candidate *corev1.Pod) bool {
	for _, p := range k.pods {
		if p.Spec.NodeName != candidate.Spec.NodeName || p.ended {
			continue
		}
		for _, taken := range hostPorts(p.Pod) {
			if slices.ContainsFunc(hostPorts(candidate), func(wanted corev1.ContainerPort) bool {
				return wanted.HostPort == taken.HostPort && wanted.Protocol == taken.Protocol && wanted.HostIP == taken.HostIP
			}) {
				return true
			}
		}
	}
	return false
}

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for _, c := range pod.Spec.Containers {
		ports = append(ports, c.Ports...)
	}
	return slices.DeleteFunc(ports, func(port corev1.ContainerPort) bool { return port.HostPort == 0 })
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
