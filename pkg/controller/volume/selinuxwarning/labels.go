package selinuxwarning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// podLabels is what a pod's spec, which cannot change, says about SELinux.
type podLabels struct {
	// byVolume has the different labels with which containers mount each volume.
	byVolume  map[string][]corev1.SELinuxOptions
	recursive bool
}

func labelsOf(spec *corev1.PodSpec) podLabels {
	security := ptr.Deref(spec.SecurityContext, corev1.PodSecurityContext{})
	labels := podLabels{
		byVolume:  map[string][]corev1.SELinuxOptions{},
		recursive: ptr.Equal(security.SELinuxChangePolicy, new(corev1.SELinuxChangePolicyRecursive)),
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{}).SELinuxOptions
		options := cmp.Or(own, security.SELinuxOptions)
		for _, mount := range container.VolumeMounts {
			known := labels.byVolume[mount.Name]
			if options != nil && !slices.Contains(known, *options) {
				known = append(known, *options)
			}
			labels.byVolume[mount.Name] = known
		}
	}
	return labels
}

// mountLabel returns the label that a volume is mounted with. It is zero if its files are relabelled instead.
func (l podLabels) mountLabel(volume string, supported bool) corev1.SELinuxOptions {
	if len(l.byVolume[volume]) == 0 || l.recursive || !supported {
		return corev1.SELinuxOptions{}
	}
	return l.byVolume[volume][0]
}

// difference is one way in which two mounts of a volume cannot share a Node.
type difference struct {
	property, value, otherValue string
}

func differences(a, b corev1.SELinuxOptions) (found []difference) {
	if policyOf(a) != policyOf(b) {
		found = append(found, difference{"SELinuxChangePolicy", string(policyOf(a)), string(policyOf(b))})
	}
	// The Node fills in an empty user, role or type, quite possibly with the other pod's.
	clash := func(a, b string) bool { return a != "" && b != "" && a != b }
	if a.Level != b.Level || clash(a.User, b.User) || clash(a.Role, b.Role) || clash(a.Type, b.Type) {
		found = append(found, difference{"SELinuxLabel", format(a), format(b)})
	}
	return found
}

func policyOf(label corev1.SELinuxOptions) corev1.PodSELinuxChangePolicy {
	if label == (corev1.SELinuxOptions{}) {
		return corev1.SELinuxChangePolicyRecursive
	}
	return corev1.SELinuxChangePolicyMountOption
}

func format(label corev1.SELinuxOptions) string {
	if label == (corev1.SELinuxOptions{}) {
		return ""
	}
	return strings.Join([]string{label.User, label.Role, label.Type, label.Level}, ":")
}

// message says nothing about a pod of another namespace, for which other is empty.
func (d difference) message(other string) string {
	with := "that of a pod in another namespace"
	if other != "" {
		with = fmt.Sprintf("%q of pod %s", d.otherValue, other)
	}
	return fmt.Sprintf("%s %q conflicts with %s, which uses the same volume. On one Node, only one of them can run",
		d.property, d.value, with)
}
