package volumes

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestNamesAreTheKubelets(t *testing.T) {
	for source, want := range map[string]Name{
		"iscsi: {targetPortal: '10.0.0.1:3260', iqn: iqn.x, lun: 2}": "kubernetes.io/iscsi/10.0.0.1:3260:iqn.x:2",
		"fc: {targetWWNs: [a, b], lun: 0}":                           "kubernetes.io/fc/[a b]:0",
		"fc: {wwids: [a, b]}":                                        "kubernetes.io/fc/[a b]",
		"awsElasticBlockStore: {volumeID: 'aws://zone/vol-1'}":       "kubernetes.io/csi/ebs.csi.aws.com^vol-1",
		"awsElasticBlockStore: {volumeID: 'aws://zone/what'}":        "",
		"nfs: {server: s, path: /}":                                  "",
	} {
		var volume corev1.PersistentVolume
		var inline corev1.Volume
		if yaml.UnmarshalStrict([]byte(source), &volume.Spec) != nil || yaml.UnmarshalStrict([]byte(source), &inline) != nil {
			t.Fatalf("%s is no source", source)
		}
		if ofInline, _ := nameOfInline(&inline, "ns"); NameOf(&volume) != want || ofInline != want {
			t.Errorf("%s is %q, and inline %q", source, NameOf(&volume), ofInline)
		}
	}
}

func TestAHandleMayHoldAnything(t *testing.T) {
	name := CSIName(&corev1.CSIPersistentVolumeSource{Driver: "b", VolumeHandle: "a/^"})
	if driver, handle, _ := name.CSI(); driver != "b" || handle != "a/^" || name.Plugin() != CSIPlugin {
		t.Errorf("%s has the driver %q and the handle %q", name, driver, handle)
	}
	// The digest is that of "abc".
	if have := Name(CSIPlugin + "/b^a").AttachmentName("c"); have != "csi-ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("The attachment is %s", have)
	}
	if plugin := Name("kubernetes.io/fcx/a").Plugin(); plugin != "" {
		t.Errorf("Another plugin is taken for %s", plugin)
	}
}
