package nodes

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	// ownerLabel holds the namespace of the test that a Node belongs to.
	ownerLabel = "test.reeve.dev/owner"
	// excludeLabel is on the Nodes of the pod collector's test, and on no others.
	excludeLabel = "node.kubernetes.io/exclude-disruption"
)

// site is one test's namespace and its Nodes, whose names begin with the namespace's.
type site differential.Side

func newSite(t *testing.T, e *harness.Env) site {
	t.Helper()
	return site{Cluster: e.Cluster, Namespace: e.Namespace(t)}
}

// action is a change to a site.
type action func(ctx context.Context, s site) error

func (s site) do(t *testing.T, actions ...action) {
	t.Helper()
	for _, act := range actions {
		harness.Must(t, act(t.Context(), s))
	}
}

func step(act action, format string, args ...any) differential.Step {
	return differential.Step{Description: fmt.Sprintf(format, args...), Apply: func(ctx context.Context, side differential.Side) error { return act(ctx, site(side)) }}
}

func (s site) node(name string) string { return s.Namespace + "-" + name }

// addNode registers a Node in a zone of the site's own. With an empty status it has no conditions.
func addNode(name, zone string, ready corev1.ConditionStatus, edits ...func(*corev1.Node)) action {
	return func(ctx context.Context, s site) error {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.node(name), Labels: map[string]string{
			ownerLabel: s.Namespace, corev1.LabelTopologyRegion: s.Namespace, corev1.LabelTopologyZone: zone,
		}}}
		if ready != "" {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, Reason: "Posted"}}
		}
		for _, edit := range edits {
			edit(node)
		}
		_, err := s.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		return err
	}
}

func editNode(name string, edit func(*corev1.Node)) action {
	return func(ctx context.Context, s site) error {
		return retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}, func() error {
			node, err := s.Client.CoreV1().Nodes().Get(ctx, s.node(name), metav1.GetOptions{})
			if err == nil {
				edit(node)
				_, err = s.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
			}
			return err
		})
	}
}

func toggleTaint(key string, effect corev1.TaintEffect) func(*corev1.Node) {
	return func(node *corev1.Node) {
		taint, before := corev1.Taint{Key: key, Effect: effect}, len(node.Spec.Taints)
		if node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) }); len(node.Spec.Taints) == before {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
}

func deleteNode(name string) action {
	return func(ctx context.Context, s site) error {
		return s.Client.CoreV1().Nodes().Delete(ctx, s.node(name), metav1.DeleteOptions{})
	}
}

// clearNodes leaves the clusters with none but the pod collector's Nodes.
func clearNodes(t *testing.T, clusters ...*cluster.Cluster) {
	t.Helper()
	for _, c := range clusters {
		harness.Must(t, c.Client.CoreV1().Nodes().DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "!" + excludeLabel}))
	}
}

// posts gives each status a heartbeat time of its own, however quickly they follow each other.
var posts atomic.Int64

func post(name string, condition corev1.NodeConditionType, status corev1.ConditionStatus) action {
	return func(ctx context.Context, s site) error {
		_, err := s.Client.CoreV1().Nodes().PatchStatus(ctx, s.node(name), fmt.Appendf(nil,
			`{"status":{"conditions":[{"type":%q,"status":%q,"reason":"Posted","lastHeartbeatTime":%q}]}}`,
			condition, status, time.Unix(posts.Add(1), 0).UTC().Format(time.RFC3339)))
		return err
	}
}

// keepAlive renews a Node's Lease until the action's context ends.
func keepAlive(name string) action {
	return func(ctx context.Context, s site) error {
		leases := s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
		// If it exists, a kubelet has come back. A renewal that fails is made up for by the next.
		_, _ = leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: s.node(name)}}, metav1.CreateOptions{})
		renew := func(ctx context.Context) error {
			patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
			_, err := leases.Patch(ctx, s.node(name), types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}
		go wait.UntilWithContext(ctx, func(ctx context.Context) { _ = renew(ctx) }, 400*time.Millisecond)
		return renew(ctx)
	}
}

// addPod creates a pod, which is unscheduled if node is empty.
func addPod(name, node string, edits ...func(*corev1.Pod)) action {
	return func(ctx context.Context, s site) error {
		pod := objects.Pod(s.Namespace, name, nil)
		if pod.Spec.NodeName = ""; node != "" {
			pod.Spec.NodeName = s.node(node)
		}
		for _, edit := range edits {
			edit(pod)
		}
		_, err := s.Client.CoreV1().Pods(s.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	}
}

// tolerating takes nil for no limit, and the empty key for all taints.
func tolerating(seconds *int64, keys ...string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for _, key := range keys {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds,
			})
		}
	}
}

// impatient replaces the five minutes that admission would give a pod on an unready Node.
var impatient = tolerating(new(int64(0)), "")

func setReady(pod string) action {
	return func(ctx context.Context, s site) error {
		return objects.SetReady(ctx, s.Client, s.Namespace, pod, true)
	}
}

func deletePod(name string, options metav1.DeleteOptions) action {
	return func(ctx context.Context, s site) error {
		return s.Client.CoreV1().Pods(s.Namespace).Delete(ctx, name, options)
	}
}

func all(actions ...action) action {
	return func(ctx context.Context, s site) error {
		for _, act := range actions {
			if err := act(ctx, s); err != nil {
				return err
			}
		}
		return nil
	}
}
