package fakestorage

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	// RecyclerPrefix and a volume's name make that of the pod which empties it.
	RecyclerPrefix = "recycler-for-"

	shareServer = "shares.invalid"
)

// Share is the source of an NFS volume whose recyclers succeed. Those of any other volume are left to the test.
func Share(name string) string { return "nfs: {server: " + shareServer + ", path: /" + name + "}" }

// scrub runs a recycler to its end.
func (s *Storage) scrub(ctx context.Context, key cache.ObjectName) error {
	pod, err := s.factory.Core().V1().Pods().Lister().Pods(key.Namespace).Get(key.Name)
	if err != nil || pod.Status.Phase != corev1.PodPending || len(pod.Spec.Volumes) == 0 {
		return err
	}
	switch nfs := pod.Spec.Volumes[0].NFS; {
	case nfs == nil || nfs.Server != shareServer:
	case s.has(SlowRecycler, strings.TrimPrefix(nfs.Path, "/")):
		s.recyclers.AddAfter(key, retry)
	default:
		pod = pod.DeepCopy()
		pod.Status.Phase = corev1.PodSucceeded
		_, err = s.client.CoreV1().Pods(key.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	return err
}
