// Package volumes is what the volume controllers share: the names by which the kubelet knows a volume, and the way
// from a pod to its volumes and back.
package volumes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/klog/v2"
)

// PreResizeCapacity is the annotation of a volume that has grown, while its file system has yet to.
const PreResizeCapacity = "volume.alpha.kubernetes.io/pre-resize-capacity"

// The plugins whose volumes are attached. FlexPlugin stands for any Flex driver.
const (
	CSIPlugin   = "kubernetes.io/csi"
	ISCSIPlugin = "kubernetes.io/iscsi"
	FCPlugin    = "kubernetes.io/fc"
	FlexPlugin  = "kubernetes.io/flexvolume"
)

var translator = csitranslation.New()

// Name is a volume's name in a Node's status. Several PersistentVolumes can have the same.
type Name string

// Plugin returns CSIPlugin, ISCSIPlugin or FCPlugin, or "" for a name of any other.
func (n Name) Plugin() string {
	for _, plugin := range []string{CSIPlugin, ISCSIPlugin, FCPlugin} {
		if rest, found := strings.CutPrefix(string(n), plugin); found && strings.HasPrefix(rest, "/") {
			return plugin
		}
	}
	return ""
}

// CSI returns the driver and the handle in the name of a CSI volume.
func (n Name) CSI() (driver, handle string, isCSI bool) {
	rest, isCSI := strings.CutPrefix(string(n), CSIPlugin+"/")
	if !isCSI {
		return "", "", false
	}
	return strings.Cut(rest, "^")
}

// AttachmentName returns the name of a CSI volume's VolumeAttachment for a Node.
func (n Name) AttachmentName(node string) string {
	driver, handle, _ := n.CSI()
	digest := sha256.Sum256([]byte(handle + driver + node))
	return "csi-" + hex.EncodeToString(digest[:])
}

// CSIName returns the name of a CSI volume.
func CSIName(source *corev1.CSIPersistentVolumeSource) Name {
	return Name(CSIPlugin + "/" + source.Driver + "^" + source.VolumeHandle)
}

func iscsiName(portal, iqn string, lun int32) Name {
	return Name(fmt.Sprintf("%s/%s:%s:%d", ISCSIPlugin, portal, iqn, lun))
}

func fcName(source *corev1.FCVolumeSource) Name {
	if len(source.TargetWWNs) > 0 && source.Lun != nil {
		return Name(fmt.Sprintf("%s/%v:%d", FCPlugin, source.TargetWWNs, *source.Lun))
	}
	return Name(fmt.Sprintf("%s/%v", FCPlugin, source.WWIDs))
}

// NameOf returns "" for a volume that is never attached. That includes one whose source makes no sense to the CSI
// driver that has replaced its plugin, which the kubelet reports on the pod.
func NameOf(volume *corev1.PersistentVolume) Name {
	switch spec := &volume.Spec; {
	case spec.CSI != nil:
		return CSIName(spec.CSI)
	case spec.ISCSI != nil:
		return iscsiName(spec.ISCSI.TargetPortal, spec.ISCSI.IQN, spec.ISCSI.Lun)
	case spec.FC != nil:
		return fcName(spec.FC)
	case translator.IsPVMigratable(volume):
		if translated, err := translator.TranslateInTreePVToCSI(klog.Logger{}, volume); err == nil {
			return CSIName(translated.Spec.CSI)
		}
	}
	return ""
}

// nameOfInline is NameOf for a volume in a pod's spec. For a migrated one it also returns what the attacher is told.
func nameOfInline(volume *corev1.Volume, namespace string) (Name, *corev1.PersistentVolumeSpec) {
	switch {
	case volume.ISCSI != nil:
		return iscsiName(volume.ISCSI.TargetPortal, volume.ISCSI.IQN, volume.ISCSI.Lun), nil
	case volume.FC != nil:
		return fcName(volume.FC), nil
	case translator.IsInlineMigratable(volume):
		if translated, err := translator.TranslateInTreeInlineVolumeToCSI(klog.Logger{}, volume, namespace); err == nil {
			return CSIName(translated.Spec.CSI), &translated.Spec
		}
	}
	return "", nil
}

// DriverFor returns the CSI driver that has replaced an in-tree plugin, or "".
func DriverFor(plugin string) string {
	if !InTree(plugin) {
		return ""
	}
	driver, _ := translator.GetCSINameFromInTreeName(plugin) // the only error is that there is none
	return driver
}

// InTree reports whether a provisioner's name is one that Kubernetes keeps for itself.
func InTree(provisioner string) bool { return strings.HasPrefix(provisioner, "kubernetes.io/") }

// PluginOf returns the name of the kubelet's plugin for a volume, or "N/A".
func PluginOf(volume *corev1.PersistentVolume) string {
	switch spec := &volume.Spec; {
	case spec.CSI != nil:
		return CSIPlugin + ":" + spec.CSI.Driver
	case spec.ISCSI != nil:
		return ISCSIPlugin
	case spec.FC != nil:
		return FCPlugin
	case spec.FlexVolume != nil:
		return FlexPlugin
	case spec.NFS != nil:
		return "kubernetes.io/nfs"
	case spec.HostPath != nil:
		return "kubernetes.io/host-path"
	case spec.Local != nil:
		return "kubernetes.io/local-volume"
	}
	if plugin, err := translator.GetInTreePluginNameFromSpec(volume, nil); err == nil {
		return plugin
	}
	return "N/A"
}
