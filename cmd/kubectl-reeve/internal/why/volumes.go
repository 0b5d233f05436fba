package why

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/pvcprotection"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

func (q *inquiry) claim(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	claim, err := q.CoreV1().PersistentVolumeClaims(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if claim.DeletionTimestamp == nil && claim.Status.Phase == corev1.ClaimBound {
		return boundClaim(claim), nil
	}
	pods, err := q.Pods(ctx, key.Namespace, &metav1.LabelSelector{})
	if err != nil {
		return nil, err
	} else if claim.DeletionTimestamp != nil {
		return []Verdict{q.heldClaim(claim, kube.Compact(pods))}, nil
	}
	verdict, err := q.unboundClaim(ctx, claim, kube.Compact(pods))
	return []Verdict{verdict}, err
}

func boundClaim(claim *corev1.PersistentVolumeClaim) []Verdict {
	verdicts := []Verdict{because("Bound", "claim %s is bound to volume %s", nameOf(claim), claim.Spec.VolumeName).fine()}
	request, size := claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage()
	if request.Cmp(*size) <= 0 {
		return verdicts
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
	return append(verdicts, because("NotGrown", "it asks for %s, and has %s", request, size).from(causes...).stuck())
}

func (q *inquiry) heldClaim(claim *corev1.PersistentVolumeClaim, pods []*podcache.Pod) Verdict {
	var causes []Cause
	isProtection := func(finalizer string) bool { return finalizer == pvcprotection.Finalizer }
	switch holders := namesOf(pvcprotection.Holders(claim, pods)); {
	case !slices.ContainsFunc(claim.Finalizers, isProtection):
	case len(holders) > 0:
		causes = append(causes, because("InUse", "these pods hold it, even if they have finished: %s", text.Few(holders)).about(holders...))
	default:
		causes = append(causes, because("Unused", "no pod holds it").from(q.blame(controllers.ClaimProtection)))
	}
	if others := slices.DeleteFunc(slices.Clone(claim.Finalizers), isProtection); len(others) > 0 {
		causes = append(causes, because("Finalizer", "it waits for finalizer %s", text.Few(others)))
	}
	return because("Terminating", "claim %s has been terminating for %s", nameOf(claim), text.Span(claim.DeletionTimestamp.Time, q.now())).from(causes...).stuck()
}

func (q *inquiry) unboundClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, pods []*podcache.Pod) (Verdict, error) {
	volumes, err := q.CoreV1().PersistentVolumes().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return Verdict{}, err
	}
	classes, err := q.StorageV1().StorageClasses().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return Verdict{}, err
	}
	unscheduled := where(pods, func(pod *podcache.Pod) bool {
		return pod.NodeName == "" && pod.Active() &&
			slices.ContainsFunc(pod.StorageOrNone().Claims, func(volume podcache.VolumeClaim) bool { return volume.Claim == claim.Name })
	})
	found := binder.Explain(claim, resource.Pointers(volumes.Items), resource.Pointers(classes.Items), namesOf(unscheduled))
	verdict := because(string(claim.Status.Phase), "claim %s is %s", nameOf(claim), claim.Status.Phase)
	if found.Reason == "" {
		return verdict.from(because("NextStep", "the next step is the binder's").from(q.blame(controllers.VolumeBinder))).stuck(), nil
	}
	causes := []Cause{because(found.Reason, "%s", found.Message)}
	for _, name := range slices.Sorted(maps.Keys(found.Misfits)) {
		causes = append(causes, because("Misfit", "volume %s does not serve, since %s", name, found.Misfits[name]))
	}
	return Verdict{Stuck: found.Reason != "WaitForFirstConsumer", Cause: verdict.from(causes...)}, nil
}

// fates say what becomes of a volume's data when its claim is deleted.
var fates = map[corev1.PersistentVolumeReclaimPolicy]string{
	corev1.PersistentVolumeReclaimRetain:  "keeps the data",
	corev1.PersistentVolumeReclaimDelete:  "destroys the data",
	corev1.PersistentVolumeReclaimRecycle: "erases the data",
}

func (q *inquiry) volume(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	volume, err := q.CoreV1().PersistentVolumes().Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	attachments, err := q.attachments(ctx, volume.Name)
	return append([]Verdict{q.volumePhase(volume)}, attachments...), err
}

func (q *inquiry) volumePhase(volume *corev1.PersistentVolume) Verdict {
	phase, policy := volume.Status.Phase, volume.Spec.PersistentVolumeReclaimPolicy
	verdict, claim := because(string(phase), "volume %s is %s", volume.Name, phase), ""
	if ref := volume.Spec.ClaimRef; ref != nil {
		claim = cache.NewObjectName(ref.Namespace, ref.Name).String()
	}
	switch {
	case phase == corev1.VolumeBound && volume.DeletionTimestamp != nil:
		return verdict.from(because("Terminating", "it is deleted, and stays until claim %s is gone, which %s", claim, fates[policy])).stuck()
	case phase == corev1.VolumeBound:
		return verdict.from(because("ReclaimPolicy", "its policy is %s, so to delete claim %s %s", policy, claim, fates[policy])).fine()
	case volume.DeletionTimestamp != nil:
		return verdict.from(because("Finalizer", "it is deleted, and waits for finalizer %s", text.Few(volume.Finalizers))).stuck()
	case phase == corev1.VolumeAvailable && claim != "":
		return verdict.from(because("Reserved", "only claim %s can take it", claim)).fine()
	case phase == corev1.VolumeAvailable:
		return verdict.fine()
	case phase == corev1.VolumeFailed:
		return verdict.from(because("ReclaimFailed", "%s", volume.Status.Message)).stuck()
	case phase == corev1.VolumeReleased && policy == corev1.PersistentVolumeReclaimRetain:
		return verdict.from(because("Retained", "claim %s is gone, and no other can take the volume and its data until the claimRef is removed", claim).
			try(`kubectl patch pv %s -p '{"spec":{"claimRef":null}}'`, text.Word(volume.Name))).fine()
	case phase == corev1.VolumeReleased:
		return verdict.from(because("Reclaiming", "claim %s is gone, and the policy %s, which %s, has yet to be carried out", claim, policy, fates[policy])).stuck()
	}
	return verdict.from(q.blame(controllers.VolumeBinder)).stuck()
}

// attachments has a verdict for each Node that a CSI volume is on, or on its way to or from.
func (q *inquiry) attachments(ctx context.Context, volume string) (verdicts []Verdict, _ error) {
	list, err := q.StorageV1().VolumeAttachments().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	for _, attachment := range kube.ByName(resource.Pointers(list.Items)) {
		if source := attachment.Spec.Source.PersistentVolumeName; source == nil || *source != volume {
			continue
		}
		node, verdict, failure := attachment.Spec.NodeName, Cause{}, attachment.Status.AttachError
		switch {
		case attachment.DeletionTimestamp != nil:
			verdict, failure = because("Detaching", "it is being detached from node/%s", node), attachment.Status.DetachError
		case !attachment.Status.Attached:
			verdict = because("Attaching", "it is being attached to node/%s", node)
		default:
			attached, err := q.attachedTo(ctx, node)
			if err != nil {
				return nil, err
			}
			verdicts = append(verdicts, attached)
			continue
		}
		cause := because("AttacherSilent", "the attacher of %s has not answered", attachment.Spec.Attacher)
		if failure != nil {
			cause = because("AttacherFailed", "the attacher of %s says: %s", attachment.Spec.Attacher, failure.Message)
		}
		verdicts = append(verdicts, verdict.from(cause).about(attachment.Name).stuck())
	}
	return verdicts, nil
}

func (q *inquiry) attachedTo(ctx context.Context, name string) (Verdict, error) {
	node, err := kube.Optional(q.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{}))
	verdict := because("Attached", "it is attached to node/%s", name)
	if err != nil || node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return verdict.fine(), err
	}
	return verdict.from(because("NodeDown", "that Node is unready or gone, so it reports no unmount. Once its pods have gone, the volume is detached "+
		"by force after 6 minutes, if the flags allow, or at once under the taint %s, which is safe only on a machine that is off", corev1.TaintNodeOutOfService)).stuck(), nil
}
