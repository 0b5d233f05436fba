package podcache

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/rand"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Sizes are few and most are absent, so that many pods differ from an earlier one in one place alone.
func TestAPodNeverGetsTheUsageOfAnother(t *testing.T) {
	rand.Seed(1)
	rarely := func() bool { return rand.Intn(6) == 0 }
	amounts := func() corev1.ResourceList {
		if !rarely() {
			return nil
		}
		return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(rand.Int63nRange(1, 3), resource.DecimalSI)}
	}
	resources := func() *corev1.ResourceRequirements {
		return &corev1.ResourceRequirements{Requests: amounts(), Limits: amounts()}
	}
	for range 5000 {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Overhead: amounts()}}
		add := func(containers *[]corev1.Container, statuses *[]corev1.ContainerStatus) {
			name := fmt.Sprint(len(pod.Spec.Containers) + len(pod.Spec.InitContainers))
			*containers = append(*containers, corev1.Container{Name: name, Resources: *resources()})
			if rarely() {
				*statuses = append(
					*statuses,
					corev1.ContainerStatus{Name: name, Resources: resources(), AllocatedResources: amounts()},
				)
			}
		}
		add(&pod.Spec.Containers, &pod.Status.ContainerStatuses)
		for i := range rand.Intn(3) {
			if add(&pod.Spec.InitContainers, &pod.Status.InitContainerStatuses); rarely() {
				pod.Spec.InitContainers[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			}
		}
		if rarely() {
			pod.Spec.Resources = resources()
		}
		if rarely() {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible}}
		}

		var got QuotaUsage
		if usage := quotaUsageOf(pod); usage != nil {
			got = *usage
		}
		options := resourcehelper.PodResourcesOptions{UseStatusResources: true}
		requests, limits := resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options)
		if spell(got.Requests) != spell(requests) || spell(got.Limits) != spell(limits) {
			t.Fatalf("The usage is %v and %v, not %v and %v, of %v", got.Requests, got.Limits, requests, limits, pod)
		}
	}
}
