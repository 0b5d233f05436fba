package workloadcache

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Deployment takes two outlines as proof of two templates, so equal templates must never have two.
func TestOutline(t *testing.T) {
	type template = corev1.PodTemplateSpec
	base := template{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", "tier": "front"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Image: "app:1"}, {Image: "proxy:1"}}},
	}
	for name, test := range map[string]struct {
		edit func(*template)
		same bool
	}{
		"the hash label":    {func(t *template) { t.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "abc" }, true},
		"empty annotations": {func(t *template) { t.Annotations = map[string]string{} }, true},
		"another digest":    {func(t *template) { t.Spec.Hostname = "digest" }, true},
		"an image":          {func(t *template) { t.Spec.Containers[1].Image = "proxy:2" }, false},
		"a label":           {func(t *template) { t.Labels["tier"] = "back" }, false},
		"an annotation":     {func(t *template) { t.Annotations = map[string]string{"restartedAt": "noon"} }, false},
	} {
		edited := base.DeepCopy()
		test.edit(edited)
		if same := compactTemplate(*edited).Outline == compactTemplate(base).Outline; same != test.same {
			t.Errorf("%s: that the outline stays is %t", name, same)
		}
	}
}
