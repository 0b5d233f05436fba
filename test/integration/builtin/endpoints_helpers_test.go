package builtin

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	sliceLimit = 3
	// webSpec selects the pods of addPods.
	webSpec = "spec: {selector: {app: web}, ports: [{port: 80}]}"
)

var (
	// endpointsFlags mean the same to both managers.
	endpointsFlags = []string{"--controllers=endpoint,endpointslice", fmt.Sprint("--max-endpoints-per-slice=", sliceLimit)}
)

// startEndpoints starts a daemon that reaches the API server at server, and waits until it runs.
func startEndpoints(t *testing.T, e *harness.Env, server string, flags ...string) *harness.Daemon {
	t.Helper()
	addNodes(t, e.Cluster)
	daemon := e.StartAt(t, server, slices.Concat(endpointsFlags, flags, []string{"--use-service-account-credentials", "--leader-elect-retry-period=500ms"})...)
	daemon.AwaitAll(t, "running", "")
	return daemon
}

// addNodes makes sure of two equal zones. These are the only ready Nodes, so no test changes another's hints.
func addNodes(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	for _, zone := range []string{"east", "west"} {
		node := newNode(zone, zone)
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		if _, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			harness.Must(t, err)
		}
	}
}

// newNode is cordoned, or other tests' pods would be bound to it, and on 1.37 be labelled with its zone.
func newNode(name, zone string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: zone}},
		Spec:       corev1.NodeSpec{Unschedulable: true},
	}
}

// runPod creates a pod and reports it running at these addresses.
func runPod(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, ready bool, ips ...string) error {
	pod, err := client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	if ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	for _, ip := range ips {
		pod.Status.PodIP, pod.Status.PodIPs = ips[0], append(pod.Status.PodIPs, corev1.PodIP{IP: ip})
	}
	_, err = client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// serviceSpace is one test's namespace.
type serviceSpace struct {
	harness.Space
}

func newServiceSpace(t *testing.T) serviceSpace {
	t.Helper()
	return serviceSpace{env.NewSpace(t)}
}

func (s serviceSpace) addPod(name, node string, labels objects.Labels, ports ...corev1.ContainerPort) {
	s.T.Helper()
	pod, n := objects.Pod(s.Name, name, labels), crc32.ChecksumIEEE([]byte(name))
	pod.Spec.NodeName, pod.Spec.Containers[0].Ports = node, ports
	harness.Must(s.T, runPod(s.T.Context(), s.Client, pod, true, fmt.Sprintf("10.1.%d.%d", n>>8&0xff, n&0xff)))
}

func (s serviceSpace) addPods(names ...string) {
	s.T.Helper()
	for _, name := range names {
		s.addPod(name, "east", web)
	}
}

func (s serviceSpace) makeUnready(pod string) {
	s.T.Helper()
	harness.Must(s.T, objects.SetReady(s.T.Context(), s.Client, s.Name, pod, false))
}

func (s serviceSpace) slices(service string) []discoveryv1.EndpointSlice {
	s.T.Helper()
	ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service}
	return harness.Try(s.Client.DiscoveryV1().EndpointSlices(s.Name).List(s.T.Context(), ofService)).Must(s.T).Items
}

func (s serviceSpace) patchSlice(name, patch string) {
	s.T.Helper()
	harness.Try(s.Client.DiscoveryV1().EndpointSlices(s.Name).Patch(s.T.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})).Must(s.T)
}

// sorted joins words in order.
func sorted(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }

// awaitText waits until read gives want.
func (s serviceSpace) awaitText(what, want string, read func() string) {
	s.T.Helper()
	harness.Eventually(s.T, func(context.Context) error {
		if have := read(); have != want {
			return fmt.Errorf("%s: want %q, have %q", what, want, have)
		}
		return nil
	})
}

// awaitSlices waits for a Service's slices, as in "[a b !c] [d]", where c is not ready.
func (s serviceSpace) awaitSlices(service, want string) {
	s.T.Helper()
	s.awaitText("the slices of "+service, want, func() string {
		var all []string
		for _, slice := range s.slices(service) {
			var pods []string
			for _, endpoint := range slice.Endpoints {
				pods = append(pods, map[bool]string{false: "!"}[*endpoint.Conditions.Ready]+endpoint.TargetRef.Name)
			}
			all = append(all, "["+sorted(pods)+"]")
		}
		return sorted(all)
	})
}

// awaitEndpoints waits for the pods that a Service's Endpoints list as ready.
func (s serviceSpace) awaitEndpoints(service, want string) {
	s.T.Helper()
	s.awaitText("the Endpoints of "+service, want, func() string {
		return sorted(strings.Fields(s.Read("Endpoints/"+service, "{.subsets[*].addresses[*].targetRef.name}")))
	})
}

// await waits for both.
func (s serviceSpace) await(service, slices, ready string) {
	s.T.Helper()
	s.awaitSlices(service, slices)
	s.awaitEndpoints(service, ready)
}

// letCatchUp returns once a manager has begun on all that came before. The first
// Service may be listed ahead of older ones, but the second is queued behind them.
func (s serviceSpace) letCatchUp() {
	s.T.Helper()
	for _, name := range []string{"first", "second"} {
		s.Create("Service/"+name, webSpec)
		s.await(name, "[]", "")
	}
}
