// Package podwrite changes pods that were read from the compact cache. Each
// write names the version that was read, so a stale cache causes a conflict.
package podwrite

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Status merges status into the pod's, and returns the pod's new version. Apply
// configurations can say "empty", which the API types leave out.
func Status(
	ctx context.Context,
	client kubernetes.Interface,
	pod *podcache.Pod,
	status *corev1apply.PodStatusApplyConfiguration,
) (version string, err error) {
	patch, err := json.Marshal(
		new(corev1apply.PodApplyConfiguration).WithUID(pod.UID).WithResourceVersion(pod.ResourceVersion).WithStatus(status),
	)
	if err != nil {
		return "", err
	}
	patched, err := client.CoreV1().
		Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil {
		return "", err
	}
	return patched.ResourceVersion, nil
}

// DisruptionTarget returns the condition that tells a pod's owner why it is about to end.
func DisruptionTarget(
	pod *podcache.Pod,
	reason, message string,
	now time.Time,
) *corev1apply.PodConditionApplyConfiguration {
	since := metav1.NewTime(now)
	if pod.DisruptionTarget != nil {
		since = pod.DisruptionTarget.Since
	}
	return corev1apply.PodCondition().WithType(corev1.DisruptionTarget).WithStatus(corev1.ConditionTrue).
		WithReason(reason).WithMessage(message).WithObservedGeneration(pod.Generation).WithLastTransitionTime(since)
}

// Delete deletes this version of the pod. A nil grace period means the pod's own.
func Delete(
	ctx context.Context,
	client kubernetes.Interface,
	pod *podcache.Pod,
	version string,
	graceSeconds *int64,
) error {
	return client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: graceSeconds,
		Preconditions:      &metav1.Preconditions{UID: new(pod.UID), ResourceVersion: &version},
	})
}

// About returns what a recorder needs to know of a pod.
func About(pod *podcache.Pod) *corev1.ObjectReference {
	return notice.About(corev1.SchemeGroupVersion.WithKind("Pod"), pod)
}
