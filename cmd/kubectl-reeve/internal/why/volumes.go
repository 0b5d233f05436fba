package why

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/vacprotection"
)

// fates say what becomes of a volume's data when its claim is deleted.
var fates = map[corev1.PersistentVolumeReclaimPolicy]string{
	corev1.PersistentVolumeReclaimRetain:  "keeps the data",
	corev1.PersistentVolumeReclaimDelete:  "destroys the data",
	corev1.PersistentVolumeReclaimRecycle: "erases the data",
}

func (q *inquiry) volume(volume *corev1.PersistentVolume) ([]Verdict, error) {
	verdicts := []Verdict{q.volumePhase(volume)}
	if q.sweeping { // attachments speak for themselves
		return verdicts, nil
	}
	own, err := q.attachmentsOf(volume.Name)
	for _, attachment := range own {
		verdict, err := q.attachment(attachment)
		if err != nil {
			return verdicts, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, err
}

func claimOf(volume *corev1.PersistentVolume) (key cache.ObjectName) {
	if ref := volume.Spec.ClaimRef; ref != nil {
		key = cache.NewObjectName(ref.Namespace, ref.Name)
	}
	return key
}

func (q *inquiry) volumePhase(volume *corev1.PersistentVolume) Verdict {
	phase, policy, claim := volume.Status.Phase, volume.Spec.PersistentVolumeReclaimPolicy, claimOf(volume)
	verdict := because(string(phase), "volume %s is %s", volume.Name, phase)
	switch {
	case volume.DeletionTimestamp != nil:
		return q.deletion(FindKind("pv"), volume).stuck()
	case phase == corev1.VolumeBound:
		return verdict.from(note("ReclaimPolicy", "its policy is %s, so to delete claim %s %s", policy, claim, fates[policy])).
			fine()
	case phase == corev1.VolumeAvailable && claim.Name != "":
		return verdict.from(note("Reserved", "only claim %s can take it", claim)).fine()
	case phase == corev1.VolumeAvailable:
		return verdict.from(q.passedOver(volume)...).fine()
	case phase == corev1.VolumeFailed:
		return verdict.from(because("ReclaimFailed", "%s", volume.Status.Message).try("%s", retain(volume))).stuck()
	case phase == corev1.VolumeReleased && policy == corev1.PersistentVolumeReclaimRetain:
		return verdict.from(note("Retained", "claim %s is gone, and no other can take the volume and its data until the claimRef is removed", claim).
			try(`%s -p '{"spec":{"claimRef":null}}'`, command("patch", "pv", volume))).
			fine()
	case phase == corev1.VolumeReleased:
		reclaiming := because(
			"Reclaiming",
			"claim %s is gone, and the policy %s, which %s, has yet to be carried out",
			claim,
			policy,
			fates[policy],
		).
			titled("released volumes of %s are not reclaimed", cmp.Or(attachdetach.DriverOf(volume), "no CSI driver")).
			try("%s", retain(volume))
		if event, _ := q.lastWarning(volume, "VolumeFailedDelete"); event != nil { // it only adds words
			reclaiming = reclaiming.from(
				note(event.Reason, "its provisioner said %s ago: %s", text.Span(lastSeen(event), q.now()), event.Message),
			)
		}
		return verdict.from(reclaiming).stuck()
	}
	return verdict.from(q.blame(controllers.VolumeBinder)).stuck()
}

func retain(volume *corev1.PersistentVolume) string {
	return command(
		"patch",
		"pv",
		volume,
	) + ` -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'  # leaves the data for you to remove`
}

// passedOver says why the pending claims of its class do not take a free volume.
func (q *inquiry) passedOver(volume *corev1.PersistentVolume) (notes []Cause) {
	if q.sweeping {
		return nil
	}
	all, err := claims.in(q, "")
	if err != nil {
		return []Cause{unseen("the claims", err)}
	}
	for _, claim := range where(all, func(c *corev1.PersistentVolumeClaim) bool { return c.Status.Phase == corev1.ClaimPending }) {
		if why := binder.Explain(claim, []*corev1.PersistentVolume{volume}, nil, nil).Misfits[volume.Name]; why != "" {
			notes = append(notes, note("Misfit", "claim %s does not take it, since %s", nameOf(claim), why))
		}
	}
	return notes
}

// volumeHolders says why a deleted volume keeps its protection.
func (q *inquiry) volumeHolders(obj metav1.Object) []Cause {
	volume, err := volumes.get(q, "", obj.GetName())
	if err != nil {
		return []Cause{unseen("its claim", err)}
	} else if volume == nil || volume.Status.Phase != corev1.VolumeBound {
		return q.orBlame(volumeProtection, nil)
	}
	key, fate := claimOf(volume), fates[volume.Spec.PersistentVolumeReclaimPolicy]
	cause := because("Bound", "it stays until claim %s is gone, which %s", key, fate)
	switch claim, err := claims.get(q, key.Namespace, key.Name); {
	case err != nil:
		cause = cause.from(unseen("its claim", err))
	case claim == nil:
		cause = cause.from(q.blame(controllers.VolumeBinder))
	case claim.DeletionTimestamp != nil:
		cause = cause.from(q.deletion(FindKind("pvc"), claim))
	default:
		cause = cause.try("%s  # %s", command("delete", "pvc", claim), fate)
	}
	return []Cause{cause}
}

func (q *inquiry) attributesClass(class *storagev1.VolumeAttributesClass) (Verdict, error) {
	verdict := because("NotDeleted", "volumeattributesclass %s is not being deleted", class.Name)
	if !q.sweeping {
		verdict = verdict.from(asNotes(q.attributesClassUsers(class))...)
	}
	return verdict.fine(), nil
}

func (q *inquiry) attributesClassUsers(class metav1.Object) (causes []Cause) {
	allClaims, claimsErr := claims.in(q, "")
	allVolumes, volumesErr := volumes.in(q, "")
	if err := cmp.Or(claimsErr, volumesErr); err != nil {
		return []Cause{unseen("what names it", err)}
	}
	const change = `%s -p '{"spec":{"volumeAttributesClassName":"CLASS"}}'`
	if users := where(
		allClaims,
		func(c *corev1.PersistentVolumeClaim) bool { return vacprotection.HeldByClaim(class.GetName(), c) },
	); len(
		users,
	) > 0 {
		causes = append(
			causes,
			because(
				"InUse",
				"these claims name it: %s",
				text.Few(namesOf(users)),
			).about(namesOf(users)...).
				try(change, command("patch", "pvc", users[0])),
		)
	}
	if users := where(
		allVolumes,
		func(v *corev1.PersistentVolume) bool { return vacprotection.HeldByVolume(class.GetName(), v) },
	); len(
		users,
	) > 0 {
		cause := because("InUse", "these volumes name it: %s", text.Few(namesOf(users))).about(namesOf(users)...)
		if cause.Note = len(causes) > 0; !cause.Note { // a volume follows its claim
			cause = cause.try(change, command("patch", "pv", users[0]))
		}
		causes = append(causes, cause)
	}
	return causes
}
