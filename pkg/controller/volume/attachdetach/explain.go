package attachdetach

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Situation is one PersistentVolume, everywhere.
type Situation struct {
	Volume *corev1.PersistentVolume
	// Driver is nil if the volume has no CSIDriver.
	Driver *storagev1.CSIDriver
	// Pods are those that name its claim.
	Pods        []*podcache.Pod
	Attachments []*storagev1.VolumeAttachment
	// Nodes has, by name, those that exist of the Nodes that may have the volume.
	Nodes  map[string]*corev1.Node
	Policy Policy
}

// Standing is what the controller's rules make of a volume at one Node.
type Standing struct {
	// Step is what the controller would do now: attach, list, unlist, detach or force. It is empty if it would wait.
	Step string
	// Pods want the volume here.
	Pods []*podcache.Pod
	// Listed means that the kubelet may mount it, and Occupied that it is, or may be, attached.
	Listed, Occupied bool
	// Managed is whether the kubelet leaves attaching to the controller.
	Managed bool
	// ForcedAfter is how long after its last pod has gone it is detached by force, or 0 for never.
	ForcedAfter time.Duration
}

// DriverOf returns the CSI driver of a volume, or "".
func DriverOf(volume *corev1.PersistentVolume) string {
	driver, _, _ := volumes.NameOf(volume).CSI()
	return driver
}

// Explain plans one step, and returns the standings by Node. A volume that needs no attaching has none.
func Explain(s Situation, now time.Time) map[string]Standing {
	o := observed{name: volumes.NameOf(s.Volume), attachable: attaches(s.Driver), byNode: map[string]*site{}}
	if o.name == "" || !o.attachable {
		return nil
	}
	for _, pod := range s.Pods {
		if pod.NodeName != "" && !pod.StorageOrNone().Terminated {
			at := o.at(pod.NodeName)
			at.uses = append(at.uses, volumes.Use{Pod: pod, Name: o.name, PersistentVolume: s.Volume})
		}
	}
	for _, attachment := range s.Attachments {
		if at := o.at(attachment.Spec.NodeName); attachment.Name == o.name.AttachmentName(at.node) {
			at.attachment = attachment
		} else {
			at.foreign = append(at.foreign, attachment)
		}
	}
	for _, node := range s.Nodes {
		if lists(node, o.name) {
			o.at(node.Name)
		}
	}

	standings := map[string]Standing{}
	for _, at := range o.sites {
		at.nodeState, at.unwantedSince = stateOfGone(remembered{}, o.name), now
		if at.object = s.Nodes[at.node]; at.object != nil {
			at.nodeState = stateOf(at.object, o.name)
		}
		standing := Standing{Listed: at.listed, Occupied: at.occupied(), Managed: at.managed}
		for _, use := range at.uses {
			standing.Pods = append(standing.Pods, use.Pod)
		}
		if s.Policy.forces(at.nodeState, forceAfter) == forcedOnTimeout {
			standing.ForcedAfter = forceAfter
		}
		standings[at.node] = standing
	}
	for _, next := range planVolume(o, s.Policy, now).steps {
		standing := standings[next.site.node]
		standing.Step = string(next.action)
		standings[next.site.node] = standing
	}
	return standings
}

// Attaches reports whether a volume is of a kind that is ever attached.
func Attaches(volume *corev1.PersistentVolume) bool { return volumes.NameOf(volume) != "" }
