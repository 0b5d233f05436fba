package fakestorage

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// ManagedAnnotation is on each Node that has a kubelet here.
const ManagedAnnotation = "volumes.kubernetes.io/controller-managed-attach-detach"

// unmountTime is the window in which a volume is mounted, though no pod wants it.
const unmountTime = 150 * time.Millisecond

// kubelet is one machine's memory. Only its Node's sync uses it.
type kubelet struct {
	// disks has the pods whose claims have all been resolved.
	disks map[types.UID][]Disk
	// mounts says when each was last wanted, or is zero while it is.
	mounts   map[Disk]time.Time
	reported []corev1.UniqueVolumeName
}

func (s *Storage) kubeletOf(node string) *kubelet {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kubelets[node] == nil {
		s.kubelets[node] = &kubelet{disks: map[types.UID][]Disk{}, mounts: map[Disk]time.Time{}}
	}
	return s.kubelets[node]
}

// syncNode keeps the real order: report the use, read the Node live, and only then mount.
func (s *Storage) syncNode(ctx context.Context, key cache.ObjectName) error {
	node, err := s.factory.Core().V1().Nodes().Lister().Get(key.Name)
	if err != nil || node.Annotations[ManagedAnnotation] == "" {
		return err
	} else if s.has(FrozenKubelet, node.Name) || s.has(PoweredOff, node.Name) {
		s.nodes.AddAfter(key, retry)
		return nil
	}
	pods, _ := s.factory.Core().V1().Pods().Lister().List(labels.Everything())
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node.Name })
	k, wanted := s.kubeletOf(node.Name), map[Disk]bool{}
	for _, pod := range pods {
		if s.resolve(k, pod) && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded {
			for _, disk := range k.disks[pod.UID] {
				wanted[disk] = true
			}
		}
	}
	busy := s.unmount(k, node.Name, wanted)
	if err := s.report(ctx, k, node.Name, wanted); err != nil {
		return err
	}
	for disk := range wanted {
		if _, mounted := k.mounts[disk]; !mounted && lists(node, disk) {
			if err := s.mount(ctx, k, node.Name, disk); err != nil {
				return err
			}
		}
	}
	for _, pod := range pods {
		busy = busy || pod.Status.Phase == corev1.PodPending
		if err := s.advance(ctx, k, pod); err != nil {
			s.nodes.AddAfter(key, retry) // the queue does not retry "not found"
		}
	}
	if busy {
		s.nodes.AddAfter(key, retry)
	}
	return nil
}

func lists(node *corev1.Node, disk Disk) bool {
	return slices.Contains(node.Status.VolumesAttached, corev1.AttachedVolume{Name: disk.Name})
}

// ClaimName returns "" for a volume that has no claim.
func ClaimName(pod *corev1.Pod, source corev1.Volume) string {
	switch {
	case source.PersistentVolumeClaim != nil:
		return source.PersistentVolumeClaim.ClaimName
	case source.Ephemeral != nil:
		return pod.Name + "-" + source.Name
	}
	return ""
}

func (s *Storage) resolve(k *kubelet, pod *corev1.Pod) bool {
	if _, resolved := k.disks[pod.UID]; resolved {
		return true
	}
	var disks []Disk
	for _, source := range pod.Spec.Volumes {
		if ClaimName(pod, source) == "" {
			continue
		}
		claim, err := s.factory.Core().
			V1().
			PersistentVolumeClaims().
			Lister().
			PersistentVolumeClaims(pod.Namespace).
			Get(ClaimName(pod, source))
		if err != nil || claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil ||
			source.Ephemeral != nil && !metav1.IsControlledBy(claim, pod) {
			return false
		}
		volume, err := s.factory.Core().V1().PersistentVolumes().Lister().Get(claim.Spec.VolumeName)
		if err != nil {
			return false
		} else if disk := DiskOf(volume); disk.Name != "" {
			disks = append(disks, disk)
		}
	}
	k.disks[pod.UID] = disks
	return true
}

// unmount reports whether some mounts have yet to end.
func (s *Storage) unmount(k *kubelet, node string, wanted map[Disk]bool) (busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for disk, since := range k.mounts {
		switch {
		case wanted[disk]:
			k.mounts[disk] = time.Time{}
		case since.IsZero():
			k.mounts[disk], busy = time.Now(), true
		case time.Since(since) < unmountTime:
			busy = true
		default:
			delete(k.mounts, disk)
			s.mounted[disk.Name].Delete(node)
		}
	}
	return busy
}

func (s *Storage) report(ctx context.Context, k *kubelet, node string, wanted map[Disk]bool) error {
	inUse := []corev1.UniqueVolumeName{}
	for _, disk := range slices.Concat(slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(k.mounts))) {
		inUse = append(inUse, disk.Name)
	}
	slices.Sort(inUse)
	if inUse = slices.Compact(inUse); k.reported != nil && slices.Equal(inUse, k.reported) {
		return nil
	}
	list, err := json.Marshal(inUse)
	if err == nil {
		_, err = s.client.CoreV1().Nodes().PatchStatus(ctx, node, []byte(`{"status":{"volumesInUse":`+string(list)+`}}`))
	}
	if err == nil {
		k.reported = inUse
	}
	return err
}

func (s *Storage) mount(ctx context.Context, k *kubelet, node string, disk Disk) error {
	live, err := s.client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
	if err != nil || !lists(live, disk) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The machine may have been powered off meanwhile.
	if s.kubelets[node] == k && (disk.Handle == "" || s.attached[disk.Name].Has(node)) {
		s.add(s.mounted, disk, node, "mounted")
		k.mounts[disk] = time.Time{}
	}
	return nil
}

// advance starts a pod whose volumes are mounted. It stops one that is deleted, and removes it after the unmount.
func (s *Storage) advance(ctx context.Context, k *kubelet, pod *corev1.Pod) (err error) {
	disks, resolved := k.disks[pod.UID]
	pods := s.client.CoreV1().Pods(pod.Namespace)
	setState := func(state corev1.ContainerState, ready corev1.ConditionStatus) {
		pod = pod.DeepCopy()
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{
			{Type: corev1.PodReady, Status: ready},
		}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: state}}
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	switch running := len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Running != nil; {
	case pod.DeletionTimestamp == nil:
		if resolved && pod.Status.Phase == corev1.PodPending &&
			!slices.ContainsFunc(disks, func(disk Disk) bool { _, mounted := k.mounts[disk]; return !mounted }) {
			setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, corev1.ConditionTrue)
		}
	case running && pod.Status.Phase == corev1.PodRunning:
		setState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}, corev1.ConditionFalse)
	case !slices.ContainsFunc(disks, func(disk Disk) bool { return !k.mounts[disk].IsZero() }):
		err = pods.Delete(
			ctx,
			pod.Name,
			metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		)
	}
	return err
}
