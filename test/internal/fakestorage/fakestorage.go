// Package fakestorage plays all that surrounds the volume controllers: a CSI driver with its provisioner and its
// attacher, and the kubelets' volume managers. It fails the test for whatever would harm data: an exclusive disk on two
// machines, a detach under a mount, and the deletion of a disk that a claim still has.
package fakestorage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// Driver is the CSI driver's name.
	Driver = "disks.test"
	// retry is how often a part looks again at what it waits for.
	retry = 100 * time.Millisecond
)

// Disk is a volume as the kubelet names it, worked out apart from the controllers.
type Disk struct {
	Name      corev1.UniqueVolumeName
	Handle    string // empty for iSCSI
	Exclusive bool
}

// DiskOf returns a zero Disk for a volume that is never attached.
func DiskOf(volume *corev1.PersistentVolume) Disk {
	disk := Disk{Exclusive: !slices.Contains(volume.Spec.AccessModes, corev1.ReadWriteMany)}
	switch csi, iscsi := volume.Spec.CSI, volume.Spec.ISCSI; {
	case csi != nil && csi.Driver == Driver:
		disk.Name, disk.Handle = corev1.UniqueVolumeName("kubernetes.io/csi/"+Driver+"^"+csi.VolumeHandle), csi.VolumeHandle
	case iscsi != nil:
		disk.Name = corev1.UniqueVolumeName(
			fmt.Sprintf("kubernetes.io/iscsi/%s:%s:%d", iscsi.TargetPortal, iscsi.IQN, iscsi.Lun),
		)
	default:
		return Disk{}
	}
	return disk
}

// Attachment is the name under which the kubelet looks for the disk's VolumeAttachment.
func (d Disk) Attachment(node string) string {
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(d.Handle+Driver+node)))
}

// Trouble is a way for a part to misbehave.
type Trouble string

// The troubles. Each is set for a Node or, for the provisioner, a namespace or, for the recycler, a share.
const (
	SilentProvisioner Trouble = "silent provisioner"
	SilentAttacher    Trouble = "silent attacher"
	FailingAttacher   Trouble = "failing attacher"
	SlowRecycler      Trouble = "slow recycler"
	FrozenKubelet     Trouble = "frozen kubelet"
	// PoweredOff ends the machine's mounts, and its kubelet.
	PoweredOff Trouble = "powered off"
)

// Storage is the disks and the machines.
type Storage struct {
	tb      testing.TB
	client  kubernetes.Interface
	factory informers.SharedInformerFactory

	claims, volumes, attachments, nodes, recyclers *worker.Queue

	mu       sync.Mutex
	troubles sets.Set[[2]string]
	// attached and mounted hold Nodes' names, by disk.
	attached, mounted map[corev1.UniqueVolumeName]sets.Set[string]
	// published is the disk of each VolumeAttachment that the attacher has acted on.
	published map[types.UID]Disk
	kubelets  map[string]*kubelet
}

// Start runs the parts until the test ends.
func Start(tb testing.TB, client kubernetes.Interface) *Storage {
	tb.Helper()
	s := &Storage{
		tb: tb, client: client, factory: informers.NewSharedInformerFactory(client, 0), troubles: sets.New[[2]string](),
		attached: map[corev1.UniqueVolumeName]sets.Set[string]{}, mounted: map[corev1.UniqueVolumeName]sets.Set[string]{},
		published: map[types.UID]Disk{}, kubelets: map[string]*kubelet{},
	}
	queue := func(sync worker.SyncFunc) *worker.Queue {
		return worker.NewQueue("", 4, func(ctx context.Context, key cache.ObjectName) error {
			if err := sync(ctx, key); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	s.claims, s.volumes, s.attachments, s.nodes = queue(s.provision), queue(s.reclaim), queue(s.publish), queue(s.syncNode)
	s.recyclers = queue(s.scrub)
	core := s.factory.Core().V1()
	loop := worker.Loop{
		Queues: []*worker.Queue{s.claims, s.volumes, s.attachments, s.nodes, s.recyclers},
		Handlers: []worker.Handler{
			worker.Enqueue[*corev1.PersistentVolumeClaim](core.PersistentVolumeClaims().TypedInformer(), s.claims),
			worker.Enqueue[*corev1.PersistentVolume](core.PersistentVolumes().TypedInformer(), s.volumes),
			worker.Enqueue[*storagev1.VolumeAttachment](
				s.factory.Storage().V1().VolumeAttachments().TypedInformer(),
				s.attachments,
			),
			worker.Enqueue[*corev1.Node](core.Nodes().TypedInformer(), s.nodes),
			worker.On(core.Pods().TypedInformer(), func(change worker.Change[*corev1.Pod]) {
				for _, pod := range change.Versions() {
					s.nodes.Add(cache.ObjectName{Name: pod.Spec.NodeName})
					if strings.HasPrefix(pod.Name, RecyclerPrefix) {
						s.recyclers.Add(cache.MetaObjectToName(pod))
					}
				}
			}),
		},
	}
	// What it would log, it retries.
	ctx := klog.NewContext(tb.Context(), klog.Logger{})
	s.factory.StartWithContext(ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = loop.Run(ctx) })
	tb.Cleanup(running.Wait)
	return s
}

// Cause makes trouble until mend is called.
func (s *Storage) Cause(trouble Trouble, where string) (mend func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{string(trouble), where}
	if s.troubles.Insert(key); trouble == PoweredOff {
		for _, nodes := range s.mounted {
			nodes.Delete(where)
		}
		delete(s.kubelets, where)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.troubles.Delete(key)
	}
}

func (s *Storage) has(trouble Trouble, where string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.troubles.Has([2]string{string(trouble), where})
}

// add puts a disk on a machine, in attached or in mounted. The caller holds the lock.
func (s *Storage) add(places map[corev1.UniqueVolumeName]sets.Set[string], disk Disk, node, verb string) {
	if others := places[disk.Name].Difference(sets.New(node)); disk.Exclusive && len(others) > 0 {
		s.tb.Errorf("Data loss: %s is %s to %s and to %v", disk.Name, verb, node, sets.List(others))
	}
	places[disk.Name] = places[disk.Name].Union(sets.New(node))
}
