package benchmark

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	boundClaims, attachedVolumes, volumesPerNode = 2_000, 5_000, 25

	volumeControllers = "--controllers=persistentvolume-binder,attachdetach,persistentvolume-expander,ephemeral-volume,pv-protection,pvc-protection"
)

// pairOf returns a volume and a claim that fits it, of one name.
func pairOf(class string, i int) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	name, modes := fmt.Sprint(class, "-", i), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	source := corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: fakestorage.Driver, VolumeHandle: name}}
	return &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PersistentVolumeSpec{PersistentVolumeSource: source, Capacity: size, AccessModes: modes, StorageClassName: class},
		}, &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
			Spec:       corev1.PersistentVolumeClaimSpec{Resources: corev1.VolumeResourceRequirements{Requests: size}, AccessModes: modes, StorageClassName: &class},
		}
}

// BenchmarkBinding creates 2,000 claims for as many Available volumes of their class. Each run has a cluster of its own.
func BenchmarkBinding(b *testing.B) {
	var (
		cpu    = figure{"CPU to bind 2,000 claims", "s", 0.5}
		wall   = figure{"wall time for that", "s", 1}
		writes = figure{"API writes for that", "", 0}
		all    = figure{"API requests for that", "", 0}
	)
	compare(b, []figure{cpu, wall, writes, all}, func(who contender) (result run) {
		b.Run(string(who), func(b *testing.B) {
			r := newRig(b)
			volumes, claims := r.Client.CoreV1().PersistentVolumes(), r.Client.CoreV1().PersistentVolumeClaims(namespace)
			class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "static"}, Provisioner: "kubernetes.io/no-provisioner"}
			harness.Try(r.Client.StorageV1().StorageClasses().Create(b.Context(), class, metav1.CreateOptions{})).Must(b)
			inParallel(b, boundClaims, func(ctx context.Context, i int) error {
				volume, _ := pairOf(class.Name, i)
				volume, err := volumes.Create(ctx, volume, metav1.CreateOptions{})
				if err == nil {
					volume.Status.Phase = corev1.VolumeAvailable
					_, err = volumes.UpdateStatus(ctx, volume, metav1.UpdateOptions{})
				}
				return err
			})
			manager := r.start(b, who, "--controllers=persistentvolume-binder", "--leader-elect=false")
			r.awaitBinder(b, "first")
			awaitIdle(b, manager.Process)

			watcher := harness.Try(claims.Watch(b.Context(), fromNow)).Must(b)
			mark, before, began := r.Mark(b), cpuTime(b, manager.Process), time.Now()
			created := make(chan struct{})
			go func() {
				defer close(created)
				inParallel(b, boundClaims, func(ctx context.Context, i int) error {
					_, claim := pairOf(class.Name, i)
					_, err := claims.Create(ctx, claim, metav1.CreateOptions{})
					return err
				})
			}()
			bound := sets.New[string]()
			awaitWatch(b, watcher, func(claim *corev1.PersistentVolumeClaim) bool {
				if claim.Status.Phase == corev1.ClaimBound && *claim.Spec.StorageClassName == class.Name {
					bound.Insert(claim.Name)
				}
				return len(bound) == boundClaims
			})
			result = run{wall: time.Since(began).Seconds()}
			<-created
			watcher.Stop()
			<-time.After(12 * time.Second) // Reeve syncs each key once more, 10 seconds after it has written
			result[cpu], result[writes] = (cpuTime(b, manager.Process) - before).Seconds(), r.countWrites(b, who, mark)
			result[all] = float64(len(harness.Try(r.RequestsOf(string(who), mark)).Must(b)))
		})
		return result
	})
}

// awaitBinder waits until a new volume is made Available.
func (r rig) awaitBinder(b *testing.B, name string) {
	b.Helper()
	s := harness.Space{Env: r.Env, T: b, Name: namespace}
	s.Create("PersistentVolume/"+name, objects.Volume("sign", "1Gi", objects.NFS))
	s.Await("PersistentVolume/"+name, "{.status.phase}", "Available")
}

// BenchmarkVolumesAtRest has 5,000 pods, each with a volume that is bound, attached and in use.
func BenchmarkVolumesAtRest(b *testing.B) {
	var (
		cpu      = figure{"CPU in a minute with 5,000 attached volumes", "ms", 0.05}
		resident = figure{"resident memory", "MiB", 0}
	)
	r, runs := newRig(b), 0
	inParallel(b, attachedVolumes/volumesPerNode, r.addNodeWithVolumes)
	builder := r.start(b, reeve, volumeControllers, "--leader-elect=false")
	r.awaitBinder(b, "built")
	awaitIdleFor(b, 3, builder.Process)
	builder.Kill()

	compare(b, []figure{cpu, resident}, func(who contender) run {
		mark, manager := r.Mark(b), r.start(b, who, volumeControllers, "--leader-elect=false")
		defer manager.Kill()
		runs++
		r.awaitBinder(b, fmt.Sprint("run-", runs))
		<-time.After(20 * time.Second) // stock never turns idle
		before := cpuTime(b, manager.Process)
		<-time.After(time.Minute)
		result := run{cpu: milliseconds(cpuTime(b, manager.Process) - before)}
		result[resident], _ = memory(b, manager.Process)
		r.countWrites(b, who, mark)
		left := harness.Try(r.Client.StorageV1().VolumeAttachments().List(b.Context(), fromNow)).Must(b)
		if len(left.Items) != attachedVolumes {
			b.Fatalf("%s has left %d attachments", who, len(left.Items))
		}
		return result
	})
}

// addNodeWithVolumes writes all but the binding, so that no attacher or kubelet need run.
func (r rig) addNodeWithVolumes(ctx context.Context, n int) error {
	core, attachments := r.Client.CoreV1(), r.Client.StorageV1().VolumeAttachments()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", n), Annotations: map[string]string{fakestorage.ManagedAnnotation: "true"}}}
	for i := range volumesPerNode {
		volume, claim := pairOf("rest", n*volumesPerNode+i)
		claim.Spec.VolumeName, volume.Spec.ClaimRef = volume.Name, &corev1.ObjectReference{Namespace: namespace, Name: claim.Name}
		pod, disk := objects.Pod(namespace, claim.Name, nil), fakestorage.DiskOf(volume)
		pod.Spec.NodeName = node.Name
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}}}
		node.Status.VolumesAttached = append(node.Status.VolumesAttached, corev1.AttachedVolume{Name: disk.Name})
		node.Status.VolumesInUse = append(node.Status.VolumesInUse, disk.Name)

		_, volumeErr := core.PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})
		_, claimErr := core.PersistentVolumeClaims(namespace).Create(ctx, claim, metav1.CreateOptions{})
		_, podErr := core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})
		attachment, err := attachments.Create(ctx, &storagev1.VolumeAttachment{
			ObjectMeta: metav1.ObjectMeta{Name: disk.Attachment(node.Name)},
			Spec: storagev1.VolumeAttachmentSpec{
				Attacher: fakestorage.Driver, NodeName: node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume.Name},
			},
		}, metav1.CreateOptions{})
		if err = errors.Join(volumeErr, claimErr, podErr, err); err != nil {
			return err
		}
		attachment.Status.Attached = true
		if _, err := attachments.UpdateStatus(ctx, attachment, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	_, err := core.Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}
