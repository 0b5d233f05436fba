package children

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func pod(image string, change func(*corev1.Container)) *corev1.Pod {
	container := corev1.Container{Name: "app", Image: image}
	change(&container)
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

func TestDigest(t *testing.T) {
	plain := func(*corev1.Container) {}
	withEnv := func(c *corev1.Container) { c.Env = []corev1.EnvVar{{Name: "THEIRS"}} }
	cpu := func(amount string) func(*corev1.Container) {
		return func(c *corev1.Container) { c.Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse(amount)} }
	}
	// Stored digests must mean the same to every release.
	const mirrored = "e9ad41f2786f6323"
	for name, test := range map[string]struct {
		have, want *corev1.Pod
		same       bool
	}{
		"the accepted change":    {pod("mirror/a", plain), pod("a", plain), true},
		"with others' additions": {pod("mirror/a", withEnv), pod("a", withEnv), true},
		"another input":          {pod("mirror/a", plain), pod("b", plain), false},
		"tampered with":          {pod("evil", plain), pod("a", plain), false},
		"further drift":          {pod("mirror/a", plain), pod("a", withEnv), false},
	} {
		if have := digest(test.have, test.want); have == "" || (have == mirrored) != test.same {
			t.Errorf("%s: the digest is %q", name, have)
		}
	}
	if have := digest(pod("a", cpu("500m")), pod("a", cpu("0.5"))); have != "" {
		t.Errorf("Two spellings of a quantity differ: %q", have)
	}
}
