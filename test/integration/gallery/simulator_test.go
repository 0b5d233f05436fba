package gallery

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/test/internal/fakemetrics"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	// driver provisions and attaches, and reclaims nothing.
	driver = "disks.test"
	// listening is the port on which each program answers probes.
	listening = 8080
)

// simulator plays the kubelets of the ready Nodes, in the kubelet's words, and a CSI driver. What a container does
// follows from its image: "missing" cannot be pulled, "crash" exits with 3, "hungry" needs 128Mi, and "busy" has a
// metric. Any other runs.
type simulator struct {
	gallery
	informers.SharedInformerFactory
	addresses int
	warned    sets.Set[string]
}

func simulate(t *testing.T, g gallery) {
	t.Helper()
	s := &simulator{
		gallery:               g,
		SharedInformerFactory: informers.NewSharedInformerFactory(g.Client, 0),
		warned:                sets.New[string](),
	}
	core := s.Core().V1()
	for _, informer := range []interface {
		Informer() cache.SharedIndexInformer
	}{core.Pods(), core.Nodes(), core.Secrets(), core.ConfigMaps(), core.PersistentVolumeClaims(), s.Storage().V1().VolumeAttachments()} {
		informer.Informer()
	}
	s.Start(t.Context().Done())
	s.WaitForCacheSync(t.Context().Done())
	var done sync.WaitGroup
	done.Go(func() { wait.UntilWithContext(t.Context(), s.pass, 200*time.Millisecond) })
	t.Cleanup(done.Wait)
}

// pass ignores errors: the next one tries again, and a situation that never comes about fails its test.
func (s *simulator) pass(ctx context.Context) {
	pods, _ := s.Core().V1().Pods().Lister().List(labels.Everything())
	usage := map[string][]fakemetrics.Series{}
	for _, pod := range pods {
		if node, err := s.Core().
			V1().
			Nodes().
			Lister().
			Get(pod.Spec.NodeName); err == nil &&
			node.Status.Conditions[0].Status == corev1.ConditionTrue {
			s.syncPod(ctx, pod, node)
		}
		if pod.Spec.Containers[0].Image == "busy" {
			usage[pod.Namespace] = append(
				usage[pod.Namespace],
				fakemetrics.Series{
					Metric:    "cpu",
					Resource:  "pods",
					Name:      pod.Name,
					Container: "app",
					Labels:    pod.Labels,
					Value:     "50m",
				},
			)
		}
	}
	for namespace, series := range usage {
		s.metrics.Set(namespace, series...)
	}

	claims, _ := s.Core().V1().PersistentVolumeClaims().Lister().List(labels.Everything())
	for _, claim := range claims {
		if claim.Spec.VolumeName == "" && claim.Annotations["volume.kubernetes.io/storage-provisioner"] == driver {
			name := claim.Namespace + "-" + claim.Name
			_, _ = s.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
				ObjectMeta: metav1.ObjectMeta{
					Name:        name,
					Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": driver},
				},
				Spec: corev1.PersistentVolumeSpec{
					Capacity:         claim.Spec.Resources.Requests,
					AccessModes:      claim.Spec.AccessModes,
					StorageClassName: *claim.Spec.StorageClassName,
					ClaimRef: &corev1.ObjectReference{
						Namespace: claim.Namespace,
						Name:      claim.Name,
						UID:       claim.UID,
					},
					PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
					PersistentVolumeSource: corev1.PersistentVolumeSource{
						CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name},
					},
				},
			}, metav1.CreateOptions{})
		}
	}
	attachments, _ := s.Storage().V1().VolumeAttachments().Lister().List(labels.Everything())
	for _, a := range attachments {
		if a.Spec.Attacher == driver && !a.Status.Attached {
			_, _ = s.Client.StorageV1().
				VolumeAttachments().
				Patch(ctx, a.Name, types.MergePatchType, []byte(`{"status":{"attached":true}}`), metav1.PatchOptions{}, "status")
		}
	}
}

func (s *simulator) syncPod(ctx context.Context, pod *corev1.Pod, node *corev1.Node) {
	client := s.Client.CoreV1().Pods(pod.Namespace)
	switch statuses := pod.Status.ContainerStatuses; {
	case pod.DeletionTimestamp != nil && *pod.DeletionGracePeriodSeconds > 0:
		_ = client.Delete(
			ctx,
			pod.Name,
			metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		)
		return
	case pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || len(statuses) > 0 && statuses[0].Ready:
		return
	}
	phase, status := s.container(ctx, pod, node)
	status.Name, status.Image = pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image
	next := pod.DeepCopy()
	next.Status.Phase, next.Status.ContainerStatuses = phase, []corev1.ContainerStatus{status}
	if status.Ready {
		s.addresses++
		next.Status.ContainerStatuses = nil
		objects.SetRunning(next, fmt.Sprintf("10.244.%d.%d", s.addresses/250, 1+s.addresses%250))
	}
	if !equality.Semantic.DeepEqual(next.Status, pod.Status) {
		_, _ = client.UpdateStatus(ctx, next, metav1.UpdateOptions{})
	}
}

func waiting(reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
	}
}

func (s *simulator) container(
	ctx context.Context,
	pod *corev1.Pod,
	node *corev1.Node,
) (corev1.PodPhase, corev1.ContainerStatus) {
	container := pod.Spec.Containers[0]
	crash := func(exit corev1.ContainerStateTerminated) (corev1.PodPhase, corev1.ContainerStatus) {
		if exit.FinishedAt = pod.CreationTimestamp; pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return corev1.PodFailed, corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &exit}}
		}
		status := waiting("CrashLoopBackOff", "back-off 10s restarting failed container")
		status.RestartCount, status.LastTerminationState.Terminated = 1, &exit
		return corev1.PodRunning, status
	}
	switch fault := s.variableFault(pod); {
	case !s.mounts(ctx, pod, node):
		return corev1.PodPending, waiting("ContainerCreating", "")
	case len(node.Spec.PodCIDRs) == 0:
		s.warn(ctx, pod, "FailedCreatePodSandBox", "Failed to create pod sandbox: no IP ranges specified")
		return corev1.PodPending, waiting("ContainerCreating", "")
	case container.Image == "missing":
		return corev1.PodPending, waiting("ImagePullBackOff", `Back-off pulling image "missing"`)
	case fault != "":
		return corev1.PodPending, waiting("CreateContainerConfigError", fault)
	case container.Image == "crash":
		return crash(corev1.ContainerStateTerminated{ExitCode: 3, Reason: "Error"})
	case container.Image == "hungry" && container.Resources.Limits.Memory().Value() < 128<<20:
		return crash(corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"})
	case container.ReadinessProbe != nil && container.ReadinessProbe.TCPSocket.Port.IntVal != listening:
		s.warn(ctx, pod, "Unhealthy", "Readiness probe failed: connection refused")
		return corev1.PodRunning, corev1.ContainerStatus{
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		}
	}
	return corev1.PodRunning, corev1.ContainerStatus{Ready: true}
}

func (s *simulator) variableFault(pod *corev1.Pod) string {
	for _, variable := range pod.Spec.Containers[0].Env {
		ref := variable.ValueFrom.SecretKeyRef
		if secret, err := s.Core().V1().Secrets().Lister().Secrets(pod.Namespace).Get(ref.Name); err != nil {
			return fmt.Sprintf("secret %q not found", ref.Name)
		} else if secret.Data[ref.Key] == nil {
			return fmt.Sprintf("couldn't find key %s in Secret %s/%s", ref.Key, pod.Namespace, ref.Name)
		}
	}
	return ""
}

func (s *simulator) mounts(ctx context.Context, pod *corev1.Pod, node *corev1.Node) bool {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil &&
			!slices.ContainsFunc(node.Status.VolumesAttached, func(attached corev1.AttachedVolume) bool {
				return strings.HasSuffix(string(attached.Name), "^"+pod.Namespace+"-"+claim.ClaimName)
			}) {
			return false
		}
		if source := volume.ConfigMap; source != nil {
			failed := fmt.Sprintf("MountVolume.SetUp failed for volume %q : ", volume.Name)
			if found, err := s.Core().V1().ConfigMaps().Lister().ConfigMaps(pod.Namespace).Get(source.Name); err != nil {
				s.warn(ctx, pod, "FailedMount", failed+fmt.Sprintf("configmap %q not found", source.Name))
				return false
			} else if key := source.Items[0].Key; found.Data[key] == "" {
				s.warn(ctx, pod, "FailedMount", failed+"configmap references non-existent config key: "+key)
				return false
			}
		}
	}
	return true
}

func (s *simulator) warn(ctx context.Context, pod *corev1.Pod, reason, message string) {
	if key := string(pod.UID) + message; !s.warned.Has(key) {
		if _, err := s.Client.CoreV1().Events(pod.Namespace).Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{GenerateName: pod.Name + "-"},
			InvolvedObject: corev1.ObjectReference{
				Kind:      "Pod",
				Namespace: pod.Namespace,
				Name:      pod.Name,
				UID:       pod.UID,
				FieldPath: "spec.containers{app}",
			},
			Type:          corev1.EventTypeWarning,
			Reason:        reason,
			Message:       message,
			LastTimestamp: metav1.Now(),
		}, metav1.CreateOptions{}); err == nil {
			s.warned.Insert(key)
		}
	}
}
