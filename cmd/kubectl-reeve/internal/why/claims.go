package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/pvcprotection"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (q *inquiry) claim(claim *corev1.PersistentVolumeClaim) ([]Verdict, error) {
	if claim.Status.Phase != corev1.ClaimBound {
		return only(q.unboundClaim(claim, true))
	}
	verdicts := []Verdict{because("Bound", "claim %s is bound to volume %s", nameOf(claim), claim.Spec.VolumeName).fine()}
	if change := claim.Status.ModifyVolumeStatus; change != nil {
		verdicts = append(
			verdicts,
			because(
				"NotModified",
				"its change to VolumeAttributesClass %s is %s",
				change.TargetVolumeAttributesClassName,
				change.Status,
			).
				of("claim", claim).
				titled("volumes do not get VolumeAttributesClass %s", change.TargetVolumeAttributesClassName).
				stuck(),
		)
	}
	request, size := claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage()
	if request.Cmp(*size) <= 0 {
		return verdicts, nil
	}
	var causes []Cause
	for _, c := range claim.Status.Conditions {
		if c.Type != corev1.PersistentVolumeClaimUnused && c.Status == corev1.ConditionTrue {
			causes = append(causes, because(string(c.Type), "%s", detail(string(c.Type), c.Message)))
		}
	}
	if len(causes) == 0 {
		causes = append(causes, because("NoResizer", "no resizer has begun: check that the volume's driver runs one"))
	}
	return append(verdicts, because("NotGrown", "it asks for %s, and has %s", request, size).from(causes...).stuck()), nil
}

// usersOf returns the pods that name a claim.
func (q *inquiry) usersOf(claim cache.ObjectName) ([]*corev1.Pod, error) {
	byClaim, err := filed(q, pods, "claim", claim.Namespace, func(pod *corev1.Pod) (names []string) {
		for _, volume := range q.storageOf(pod).Claims {
			names = append(names, volume.Claim)
		}
		return slices.Compact(names)
	})
	return byClaim[claim.Name], err
}

func (q *inquiry) storageOf(pod *corev1.Pod) podcache.Storage {
	return q.compact([]*corev1.Pod{pod})[0].StorageOrNone()
}

// claimHolders says why a deleted claim keeps its protection.
func (q *inquiry) claimHolders(obj metav1.Object) []Cause {
	users, err := q.usersOf(keyOf(obj))
	if err != nil {
		return []Cause{unseen("its pods", err)}
	}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: obj.GetName(), OwnerReferences: obj.GetOwnerReferences()},
	}
	if holders := named(users, podNames(pvcprotection.Holders(claim, q.compact(users)))...); len(holders) > 0 {
		return q.heldByPods(holders, "these pods hold it, even if they have finished")
	}
	return []Cause{because("Unused", "no pod holds it").from(q.blame(controllers.ClaimProtection))}
}

// unboundClaim follows a claim that waits for the scheduler to its pods, unless it is they that ask.
func (q *inquiry) unboundClaim(claim *corev1.PersistentVolumeClaim, toPods bool) (Verdict, error) {
	allVolumes, volumesErr := volumes.in(q, "")
	classes, classesErr := storageClasses.in(q, "")
	users, podsErr := q.usersOf(keyOf(claim))
	if err := cmp.Or(volumesErr, classesErr, podsErr); err != nil {
		return Verdict{}, err
	}
	unscheduled := where(users, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" && isActive(pod) })
	e := binder.Explain(claim, allVolumes, classes, namesOf(unscheduled))
	verdict, cause := because(
		string(claim.Status.Phase),
		"claim %s is %s",
		nameOf(claim),
		claim.Status.Phase,
	).of("claim", claim),
		because(
			e.Reason,
			"%s",
			e.Message,
		)
	switch {
	case e.Reason == "":
		cause = because("NextStep", "the next step is the binder's").from(q.blame(controllers.VolumeBinder))
	case e.Reason == "WaitForFirstConsumer" || e.Reason == "WaitForPodScheduled" && !toPods:
		cause = cause.asNote()
	case e.Reason == "WaitForPodScheduled":
		cause = cause.from(q.ailments(unscheduled)...)
	case e.MissingClass != "":
		class := fmt.Sprintf(
			`{"apiVersion":"storage.k8s.io/v1","kind":"StorageClass","metadata":{"name":%q},"provisioner":"PROVISIONER"}`,
			e.MissingClass,
		)
		cause = cause.shared().try("echo %s | kubectl create -f -", text.Word(class))
	case e.Provisioner != "":
		cause = q.unprovisioned(claim, cause.titled("provisioner %s makes no volumes", e.Provisioner))
	case e.Reason == "FailedBinding" && claim.Spec.StorageClassName == nil && claim.Spec.VolumeName == "":
		cause = cause.titled("claims name no storage class, and there is no default").
			try(`%s -p '{"spec":{"storageClassName":"CLASS"}}'  # kubectl get storageclass lists them`, command("patch", "pvc", claim))
	}
	causes := []Cause{cause}
	for _, name := range slices.Sorted(maps.Keys(e.Misfits)) {
		causes = append(causes, note("Misfit", "volume %s does not serve, since %s", name, e.Misfits[name]))
	}
	return decide(verdict, verdict, causes), nil
}

func (q *inquiry) unprovisioned(claim *corev1.PersistentVolumeClaim, waits Cause) Cause {
	event, err := q.lastWarningWhere(claim, func(e *corev1.Event) bool {
		return e.Reason == "ProvisioningFailed" &&
			e.Source.Component != "persistentvolume-controller" // the binder's words are known
	})
	if err != nil {
		return waits.from(unseen("its events", err))
	} else if event == nil {
		return waits
	}
	return waits.from(
		because(
			"ProvisionerFailed",
			"it said %s ago: %s",
			text.Span(lastSeen(event), q.now()),
			event.Message,
		).titled("%s", waits.title),
	)
}

// claimFaults follows each of a pod's claims that is not ready for it.
func (q *inquiry) claimFaults(pod *corev1.Pod) (causes []Cause) {
	for _, volume := range q.storageOf(pod).Claims {
		claim, err := claims.get(q, pod.Namespace, volume.Claim)
		switch {
		case err != nil:
			causes = append(causes, unseen("its claim", err))
		case claim == nil && volume.Ephemeral:
			causes = append(
				causes,
				because(
					"ClaimMissing",
					"claim %s has not been made",
					volume.Claim,
				).from(q.complaint(pod, ephemeralController, "FailedBinding")),
			)
		case claim == nil:
			causes = append(causes, missingClaim(pod.Namespace, volume.Claim))
		case volume.Ephemeral && !metav1.IsControlledBy(claim, pod):
			causes = append(
				causes,
				because(
					"NameTaken",
					"claim %s has the name of its ephemeral volume, and was not made for it",
					nameOf(claim),
				).of("claim", claim).
					try("%s  # if nothing needs its data", command("delete", "pvc", claim)),
			)
		case claim.DeletionTimestamp != nil:
			causes = append(causes, q.deletion(FindKind("pvc"), claim))
		case claim.Status.Phase != corev1.ClaimBound:
			verdict, err := q.unboundClaim(claim, false)
			causes = append(causes, link("why claim "+claim.Name+" is not bound", verdict, err)...)
		case pod.Spec.NodeName != "":
			causes = append(causes, q.unattached(pod, claim.Spec.VolumeName)...)
		}
	}
	return causes
}

func missingClaim(namespace, name string) Cause {
	claim := fmt.Sprintf(`{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":%q},`+
		`"spec":{"storageClassName":"CLASS","accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"SIZE"}}}}`, name)
	return because(
		"ClaimMissing",
		"claim %s/%s does not exist",
		namespace,
		name,
	).shared().
		try("echo %s | %s create -f -", text.Word(claim), kubectlIn(namespace))
}
