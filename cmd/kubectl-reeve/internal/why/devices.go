package why

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/device/devicetainteviction"
	"github.com/reeve-k8s/reeve/pkg/controller/device/resourceclaim"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (q *inquiry) deviceClaim(claim *resourcev1.ResourceClaim) (Verdict, error) {
	if claim.Status.Allocation == nil {
		return decide(
			because("Pending", "resourceclaim %s has no devices until the scheduler places a pod that uses it", nameOf(claim)),
			because(
				"Pending",
				"resourceclaim %s can get no devices",
				nameOf(claim),
			).of("resourceclaim", claim),
			q.missingDeviceClasses(claim),
		), nil
	}
	holders, done := q.consumers(claim)
	verdict := because(
		"Allocated",
		"resourceclaim %s has %s",
		nameOf(claim),
		text.Count(len(claim.Status.Allocation.Devices.Results), "device"),
	)
	return decide(verdict, verdict, append(asNotes(holders), done...)), nil
}

// missingDeviceClasses names the class of each request that has no other to fall back on.
func (q *inquiry) missingDeviceClasses(claim *resourcev1.ResourceClaim) (causes []Cause) {
	for _, request := range claim.Spec.Devices.Requests {
		if request.Exactly == nil {
			continue
		}
		name := request.Exactly.DeviceClassName
		if class, err := deviceClasses.get(q, "", name); err != nil {
			causes = append(causes, unseen("its DeviceClass", err))
		} else if class == nil {
			manifest := fmt.Sprintf(`{"apiVersion":"resource.k8s.io/v1","kind":"DeviceClass","metadata":{"name":%q},`+
				`"spec":{"selectors":[{"cel":{"expression":"device.driver == \"DRIVER\""}}]}}`, name)
			causes = append(causes, because("ClassMissing", "DeviceClass %s does not exist", name).shared().
				try("printf %%s %s | kubectl create -f -  # its driver's installer would do this", text.Word(manifest)))
		}
	}
	return causes
}

// consumers returns what a claim is rightly reserved for, and what should have lost its reservation.
func (q *inquiry) consumers(claim *resourcev1.ResourceClaim) (holders, done []Cause) {
	var running []*corev1.Pod
	for _, ref := range claim.Status.ReservedFor {
		if ref.APIGroup != "" || ref.Resource != pods.Resource {
			holders = append(holders, because("InUse", "it is reserved for %s %s", ref.Resource, ref.Name))
			continue
		}
		switch pod, err := pods.get(q, claim.Namespace, ref.Name); {
		case err != nil:
			holders = append(holders, unseen("its pod", err))
		case pod != nil && pod.UID == ref.UID && resourceclaim.NeedsDevices(q.compact([]*corev1.Pod{pod})[0]):
			running = append(running, pod)
		default:
			done = append(
				done,
				because(
					"ConsumerDone",
					"it is still reserved for pod %s, which is done",
					ref.Name,
				).from(q.blame(controllers.ResourceClaim)),
			)
		}
	}
	return append(holders, q.heldByPods(running, "it is reserved for these pods")...), done
}

func (q *inquiry) deviceClaimHolders(obj metav1.Object) []Cause {
	claim, err := deviceClaims.get(q, obj.GetNamespace(), obj.GetName())
	if err != nil {
		return []Cause{unseen("its pods", err)}
	} else if claim == nil {
		return nil
	}
	holders, done := q.consumers(claim)
	return q.orBlame(controllers.ResourceClaim, append(holders, done...))
}

// deviceFaults follows each of a pod's ResourceClaims that is not ready for it.
func (q *inquiry) deviceFaults(pod *corev1.Pod) (causes []Cause) {
	for _, entry := range q.storageOf(pod).Devices {
		if entry.Claim == "" {
			if !entry.Recorded {
				causes = append(causes, q.unmadeDeviceClaim(pod, entry))
			}
			continue
		}
		switch claim, err := deviceClaims.get(q, pod.Namespace, entry.Claim); {
		case err != nil:
			causes = append(causes, unseen("its ResourceClaim", err))
		case claim == nil:
			causes = append(
				causes,
				because("ClaimMissing", "ResourceClaim %s/%s does not exist", pod.Namespace, entry.Claim).shared(),
			)
		case claim.DeletionTimestamp != nil:
			causes = append(causes, q.deletion(FindKind("resourceclaim"), claim))
		case claim.Status.Allocation == nil:
			causes = append(causes, q.missingDeviceClasses(claim)...)
		}
	}
	return causes
}

func (q *inquiry) unmadeDeviceClaim(pod *corev1.Pod, entry podcache.DeviceClaim) Cause {
	if template, err := deviceTemplates.get(q, pod.Namespace, entry.Template); err != nil {
		return unseen("its ResourceClaimTemplate", err)
	} else if template == nil {
		return because(
			"TemplateMissing",
			"ResourceClaimTemplate %s/%s does not exist",
			pod.Namespace,
			entry.Template,
		).shared().
			try("%s  # or create the template", workloadOf(pod).command("edit", ""))
	}
	return because(
		"ClaimMissing",
		"its ResourceClaim %s has not been made",
		entry.Name,
	).from(q.complaint(pod, controllers.ResourceClaim, "FailedResourceClaimCreation"))
}

func (q *inquiry) deviceTaintRule(rule *resourcev1.DeviceTaintRule) (Verdict, error) {
	all, err := deviceClaims.in(q, "")
	var causes []Cause
	for _, claim := range all {
		for _, ref := range claim.Status.ReservedFor {
			pod, err := pods.get(q, claim.Namespace, ref.Name)
			if err != nil {
				return Verdict{}, err
			} else if pod == nil {
				continue
			}
			switch due, evicts := devicetainteviction.EvictsAt(rule, claim, q.compact([]*corev1.Pod{pod})[0]); {
			case !evicts:
			case due.After(q.now()):
				causes = append(
					causes,
					note("EvictsLater", "pod %s goes in %s", nameOf(pod), text.Span(q.now(), due)).about(nameOf(pod)),
				)
			default:
				causes = append(
					causes,
					because(
						"Overdue",
						"pod %s is due to go",
						nameOf(pod),
					).about(nameOf(pod)).
						from(q.blame(controllers.DeviceTaintEviction)),
				)
			}
		}
	}
	verdict := because("Evicts", "devicetaintrule %s has %s to evict", rule.Name, text.Count(len(causes), "pod"))
	return decide(verdict, verdict, causes), err
}
