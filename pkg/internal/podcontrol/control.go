// Package podcontrol creates and deletes the pods of workloads, with stock's events.
package podcontrol

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// MaxPerSync keeps one large owner from holding a worker, and from running far past a change of its size.
const MaxPerSync = 500

// Control writes the pods of one kind of owner.
type Control struct {
	Client   corev1client.CoreV1Interface
	Recorder record.EventRecorder
	// Source compacts the answers to writes.
	Source *podcache.Source
	Kind   schema.GroupVersionKind
	// Stopping is closed when the controller is asked to end. No batch begins after that.
	Stopping <-chan struct{}
}

// Create makes n pods that owner controls, and returns those that it made. A namespace that is closing is no error.
func (c *Control) Create(
	ctx context.Context, owner metav1.Object, n int, build func(i int) podtemplate.Template,
) ([]*podcache.Pod, error) {
	// A quota that refuses one pod would refuse the rest, so only a name that is taken is passed over.
	created, err := inBatches(c.Stopping, n, 1, apierrors.IsAlreadyExists, func(i int) (*podcache.Pod, error) {
		pod := build(i)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, c.Kind)}
		return c.create(ctx, owner.GetNamespace(), pod)
	})
	c.announce(ctx, owner, "SuccessfulCreate", "Created", created)
	if err == nil || failure.NamespaceClosed(err) {
		return created, nil
	}
	c.warn(ctx, owner, "FailedCreate", "Error creating: "+err.Error())
	return created, err
}

// create returns a pod with its metadata and its phase. No owner needs more of one that it has just made.
func (c *Control) create(ctx context.Context, namespace string, pod podtemplate.Template) (*podcache.Pod, error) {
	request := pod.PostRequest(c.Client.RESTClient(), namespace, "pods").SetHeader("Accept", update.OnlyMetadata)
	var answer metav1.PartialObjectMetadata
	if err := request.Do(ctx).Into(&answer); err != nil {
		return nil, err
	}
	answer.ManagedFields = nil
	return &podcache.Pod{ObjectMeta: answer.ObjectMeta, Phase: corev1.PodPending}, nil
}

// Delete deletes pods by UID, and returns them as they count from now on. One that was gone already comes back as terminal.
func (c *Control) Delete(ctx context.Context, owner metav1.Object, pods []*podcache.Pod) ([]*podcache.Pod, error) {
	deleted, err := inBatches(c.Stopping, len(pods), maxBatch, failure.Refused,
		func(i int) (*podcache.Pod, error) { return c.delete(ctx, pods[i]) })
	wasGone := func(pod *podcache.Pod) bool { return pod.DeletionTimestamp == nil }
	c.announce(ctx, owner, "SuccessfulDelete", "Deleted", slices.DeleteFunc(slices.Clone(deleted), wasGone))
	if err != nil {
		c.warn(ctx, owner, "FailedDelete", "Error deleting: "+err.Error())
	}
	return deleted, err
}

func (c *Control) delete(ctx context.Context, pod *podcache.Pod) (*podcache.Pod, error) {
	// The generated client drops the answer, which says whether the pod is gone or terminating.
	answer := &corev1.Pod{}
	request := c.Client.RESTClient().Delete().UseProtobufAsDefault().Namespace(pod.Namespace).Resource("pods")
	err := request.Name(pod.Name).Body(metav1.NewPreconditionDeleteOptions(string(pod.UID))).Do(ctx).Into(answer)
	if failure.Gone(err, pod.Name) {
		gone := &podcache.Pod{ObjectMeta: pod.ObjectMeta, Phase: corev1.PodSucceeded}
		gone.DeletionTimestamp = nil
		return gone, nil
	} else if err != nil {
		return nil, err
	}
	return c.Source.Compact(answer), nil
}

// Patch sends a strategic merge patch.
func (c *Control) Patch(ctx context.Context, pod *podcache.Pod, patch []byte) error {
	return c.Client.RESTClient().Patch(types.StrategicMergePatchType).SetHeader("Accept", update.OnlyMetadata).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(patch).Do(ctx).Error()
}

// Each calls write for some pods at a time, and stops after an error other than the refusal of one.
// It returns the pods for which write succeeded.
func (c *Control) Each(pods []*podcache.Pod, write func(*podcache.Pod) error) ([]*podcache.Pod, error) {
	return inBatches(c.Stopping, len(pods), maxBatch, failure.Refused,
		func(i int) (*podcache.Pod, error) { return pods[i], write(pods[i]) })
}

// SameHealth reports whether two versions of a pod are alike in their owner, labels, Node, phase and readiness.
func SameHealth(a, b *podcache.Pod) bool {
	return a.UID == b.UID && a.NodeName == b.NodeName && a.Phase == b.Phase &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		a.Ready == b.Ready && (!a.Ready || a.ReadyChanged.Equal(&b.ReadyChanged)) && owned.SameClaim(a, b)
}

// announce logs one line and emits one event for all the pods, since one for each would double a rollout's writes.
func (c *Control) announce(ctx context.Context, owner metav1.Object, reason, verb string, pods []*podcache.Pod) {
	if len(pods) == 0 {
		return
	}
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Name
	}
	klog.FromContext(ctx).Info(verb+" pods", "pods", names)
	what := "pod"
	if len(pods) > 1 {
		what = fmt.Sprint(len(pods), " pods")
	}
	message := notice.Shorten(verb + " " + what + ": " + strings.Join(names, ", "))
	c.Recorder.Event(notice.About(c.Kind, owner), corev1.EventTypeNormal, reason, message)
}

func (c *Control) warn(ctx context.Context, owner metav1.Object, reason, message string) {
	if ctx.Err() == nil { // a leader that stops is no fault of the owner's
		c.Recorder.Event(notice.About(c.Kind, owner), corev1.EventTypeWarning, reason, notice.Shorten(message))
	}
}
