package attachdetach

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func useIn(namespace, pod string, modes ...corev1.PersistentVolumeAccessMode) volumes.Use {
	return volumes.Use{
		Pod:              &podcache.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod}},
		PersistentVolume: &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{AccessModes: modes}},
	}
}

// words describe a site, which begins as a ready Node that has nothing of the volume.
var words = map[string]func(*site){
	"wanted": func(s *site) { s.uses = []volumes.Use{useIn("ns", "pod", corev1.ReadWriteOnce)} },
	"shared": func(s *site) { s.uses = []volumes.Use{useIn("ns", "pod", corev1.ReadWriteOnce, corev1.ReadOnlyMany)} },
	"migrated": func(s *site) {
		s.uses[0].PersistentVolume.Spec.GCEPersistentDisk = &corev1.GCEPersistentDiskVolumeSource{PDName: "disk"}
	},
	"held":     func(s *site) { s.held = true },
	"doubted":  func(s *site) { s.doubted = true },
	"listed":   func(s *site) { s.listed = true },
	"inUse":    func(s *site) { s.inUse = true },
	"unready":  func(s *site) { s.ready = false },
	"fenced":   func(s *site) { s.outOfService = true },
	"gone":     func(s *site) { s.gone, s.ready, s.managed = true, false, false },
	"kubelets": func(s *site) { s.managed = false },
	"overdue":  func(s *site) { s.unwantedSince = now.Add(-forceAfter) },
	"asked": func(s *site) {
		s.attachment = &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now)}}
	},
	"attached": func(s *site) {
		s.attachment = &storagev1.VolumeAttachment{Status: storagev1.VolumeAttachmentStatus{Attached: true}}
	},
	"silent":    func(s *site) { s.attachment.CreationTimestamp = metav1.NewTime(now.Add(-silenceLimit)) },
	"failing":   func(s *site) { s.attachment.Status.AttachError = &storagev1.VolumeError{} },
	"detaching": func(s *site) { s.attachment.DeletionTimestamp = new(metav1.NewTime(now)) },
	"stuck":     func(s *site) { s.attachment.Status.DetachError = &storagev1.VolumeError{} },
	"orphaned":  func(s *site) { s.orphaned = true },
	"unadopted": func(s *site) { s.unadopted = true },
	"foreign":   func(s *site) { s.foreign = []*storagev1.VolumeAttachment{{}} },
}

// describe plans for sites that are separated by slashes, and named a, b and so on.
func describe(o observed, policy Policy, sites string) string {
	for i, description := range strings.Split(sites, "/") {
		s := &site{node: string(rune('a' + i)), nodeState: nodeState{managed: true, ready: true}, unwantedSince: now}
		for word := range strings.FieldsSeq(description) {
			words[word](s)
		}
		o.sites = append(o.sites, s)
	}
	p := planVolume(o, policy, now)
	var parts []string
	for _, s := range p.steps {
		parts = append(parts, fmt.Sprint(s.action, " ", s.site.node, strings.Repeat("!", len(s.despite))))
	}
	if len(p.notices) > 0 {
		parts = append(parts, "warn")
	}
	if p.recheck > 0 {
		parts = append(parts, p.recheck.String())
	}
	return strings.Join(parts, ", ")
}

func TestPlan(t *testing.T) {
	csi, defaults := observed{
		name:       "kubernetes.io/csi/d^h",
		attachable: true,
	}, Policy{
		ForceOnTimeout: true,
		Reattach:       true,
	}
	for _, group := range []struct {
		name   string
		volume observed
		policy Policy
		want   map[string]string
	}{{"attaching", csi, defaults, map[string]string{
		"wanted":                           "attach a",
		"wanted kubelets":                  "",
		"wanted gone":                      "",
		"wanted asked":                     "2m0s",
		"wanted asked silent":              "warn",
		"wanted asked failing":             "warn",
		"wanted attached":                  "list a",
		"wanted attached listed":           "",
		"wanted attached detaching":        "2m0s",
		"wanted listed":                    "unlist a",
		"wanted asked listed":              "unlist a",
		"wanted attached detaching listed": "unlist a",
	}}, {"an exclusive volume", csi, defaults, map[string]string{
		"wanted / wanted":                          "attach a, warn",
		"shared / shared":                          "attach a, attach b",
		"shared migrated / attached listed inUse":  "warn",
		"shared / attached listed inUse":           "attach a",
		"wanted / attached listed inUse":           "warn",
		"wanted / attached listed":                 "detach b, warn",
		"wanted / wanted asked failing":            "warn",
		"wanted / attached detaching":              "warn",
		"wanted / attached detaching stuck":        "warn",
		"wanted / attached detaching fenced":       "warn",
		"wanted / attached detaching stuck fenced": "attach a!",
		"wanted / attached detaching stuck gone":   "attach a!",
		"wanted / foreign":                         "warn",
		"wanted / attached unadopted":              "warn",
		"wanted / attached orphaned unadopted":     "warn, 15s",
		"wanted attached / wanted attached":        "list a, warn",
		"wanted attached / attached listed inUse":  "warn",
	}}, {"detaching", csi, defaults, map[string]string{
		"attached listed":                       "detach a",
		"asked":                                 "detach a",
		"listed":                                "detach a",
		"attached listed orphaned":              "detach a",
		"attached orphaned":                     "detach a",
		"attached unadopted":                    "",
		"attached unadopted fenced":             "",
		"foreign":                               "",
		"attached detaching":                    "",
		"attached inUse":                        "",
		"attached listed doubted":               "15s",
		"attached listed inUse overdue":         "",
		"attached listed inUse unready":         "6m0s",
		"attached listed inUse unready overdue": "force a",
		"attached inUse gone overdue":           "force a",
		"attached listed inUse fenced":          "force a",
		"attached listed inUse fenced wanted":   "",
		"attached listed inUse fenced doubted":  "15s",
	}}, {"with both flags", csi, Policy{}, map[string]string{
		"wanted listed":                         "",
		"attached listed inUse unready overdue": "",
		"attached listed inUse fenced":          "force a",
	}}, {"a driver that needs no attaching", observed{name: csi.name}, defaults, map[string]string{
		"wanted":                              "",
		"wanted asked":                        "detach a",
		"wanted attached listed inUse fenced": "",
	}}, {"iSCSI", observed{name: "kubernetes.io/iscsi/p:i:0", attachable: true}, defaults, map[string]string{
		"wanted":                     "list a",
		"wanted listed":              "",
		"wanted / wanted":            "list a, warn",
		"wanted / wanted held":       "list b, warn",
		"wanted / wanted gone inUse": "warn",
		"wanted / listed inUse gone": "warn, 6m0s",
		"listed inUse":               "",
		"listed":                     "detach a",
	}}} {
		for sites, want := range group.want {
			if have := describe(group.volume, group.policy, sites); have != want {
				t.Errorf("%s, %s: want %q, have %q", group.name, sites, want, have)
			}
		}
	}
}

func TestAWaitingPodLearnsNothingOfOtherNamespaces(t *testing.T) {
	message := waitingForDetach(
		useIn("ns", "new"),
		[]*site{{uses: []volumes.Use{useIn("ns", "old"), useIn("secret", "hidden")}}},
	)
	if !strings.HasSuffix(message, "by pod(s) old and 1 pod(s) in other namespaces") {
		t.Error(message)
	}
}

func TestADeletedNodeKeepsItsLastState(t *testing.T) {
	const name = "kubernetes.io/csi/d^h"
	if state := stateOfGone(remembered{}, name); !state.inUse || state.outOfService {
		t.Errorf("A Node that was never seen is %+v", state)
	}
	fenced := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: corev1.TaintNodeOutOfService}}}}
	if state := stateOfGone(remembered{deleted: fenced}, name); state.inUse || !state.outOfService || state.ready {
		t.Errorf("A fenced Node is %+v", state)
	}
}
