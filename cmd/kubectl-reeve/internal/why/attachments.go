package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
)

func (q *inquiry) attachmentsOf(volume string) ([]*storagev1.VolumeAttachment, error) {
	byVolume, err := filed(q, attachments, "volume", "", func(a *storagev1.VolumeAttachment) []string {
		return []string{ptr.Deref(a.Spec.Source.PersistentVolumeName, "")}
	})
	return byVolume[volume], err
}

// attachmentsOn has a verdict for each volume that is stuck on its way to or from a Node.
func (q *inquiry) attachmentsOn(node *corev1.Node) (verdicts []Verdict) {
	if len(node.Status.VolumesAttached)+len(node.Status.VolumesInUse) == 0 {
		return nil
	}
	all, err := attachments.in(q, "")
	for _, attachment := range all {
		if attachment.Spec.NodeName == node.Name && err == nil {
			var verdict Verdict
			if verdict, err = q.attachment(attachment); verdict.Stuck {
				verdicts = append(verdicts, verdict)
			}
		}
	}
	if err != nil {
		verdicts = append(verdicts, unseen("the volumes of node/"+node.Name, err).fine())
	}
	return verdicts
}

func (q *inquiry) attachment(a *storagev1.VolumeAttachment) (Verdict, error) {
	name := ptr.Deref(a.Spec.Source.PersistentVolumeName, "")
	subject := "volume " + cmp.Or(name, "attachment "+a.Name)
	if a.DeletionTimestamp != nil || !a.Status.Attached {
		reason, move, failure := "Attaching", "attached to", a.Status.AttachError
		if a.DeletionTimestamp != nil {
			reason, move, failure = "Detaching", "detached from", a.Status.DetachError
		}
		moving := because(reason, "%s is being %s node/%s", subject, move, a.Spec.NodeName).about(a.Name)
		return moving.from(attacher(a, failure)).stuck(), nil
	}
	standings, err := q.standings(name)
	if err != nil {
		return Verdict{}, err
	}
	verdict := because("Attached", "%s is attached to node/%s", subject, a.Spec.NodeName).about(a.Name)
	standing, judged := standings[a.Spec.NodeName]
	causes, err := q.unreleased(a.Spec.NodeName, standing, judged)
	return decide(verdict, verdict, causes), err
}

func attacher(a *storagev1.VolumeAttachment, failure *storagev1.VolumeError) Cause {
	if failure != nil {
		return because("AttacherFailed", "the attacher of %s says: %s", a.Spec.Attacher, failure.Message).shared()
	}
	return because("AttacherSilent", "the attacher of %s has not answered: check that it runs", a.Spec.Attacher).shared()
}

// unreleased says what keeps a volume on a Node. It has only notes if that is a pod which runs there.
func (q *inquiry) unreleased(name string, standing attachdetach.Standing, judged bool) ([]Cause, error) {
	node, err := nodes.get(q, "", name)
	if err != nil {
		return nil, err
	}
	force := "it is never detached by force unless the Node is tainted out of service"
	if standing.ForcedAfter > 0 {
		force = fmt.Sprintf(
			"it is detached by force %s after its last pod has gone",
			duration.HumanDuration(standing.ForcedAfter),
		)
	}
	holders := namesOf(standing.Pods)
	switch {
	case standing.Step == "detach" || standing.Step == "force":
		return []Cause{because("StepNotTaken", "the next step is to detach it").from(q.blame(controllers.AttachDetach))}, nil
	case node == nil:
		return []Cause{
			because(
				"NodeMissing",
				"node/%s is gone, so it reports no unmount; to force the detach is safe only on a machine that is off",
				name,
			).
				shared().
				from(note("Force", "%s", force)),
		}, nil
	case len(q.silence(node)) > 0:
		cause := because("NoUnmount", "its kubelet reports no unmount").about(holders...)
		if len(holders) > 0 {
			cause.Message += " for " + text.Few(holders)
		}
		return []Cause{cause.from(q.silence(node)...).from(note("Force", "%s", force))}, nil
	case len(holders) > 0:
		return []Cause{note("InUse", "these pods use it there: %s", text.Few(holders)).about(holders...)}, nil
	case judged:
		return []Cause{because("Mounted", "no pod needs it there, and the kubelet on %s has yet to unmount it", name).
			titled("the kubelet on %s does not unmount volumes", name).from(note("Force", "%s", force))}, nil
	}
	return nil, nil
}

// standings has the attach-detach controller plan for one volume.
func (q *inquiry) standings(name string) (map[string]attachdetach.Standing, error) {
	return remember(
		q,
		memoKey{"standings", cache.ObjectName{Name: name}},
		func() (none map[string]attachdetach.Standing, err error) {
			s := attachdetach.Situation{Nodes: map[string]*corev1.Node{}}
			if s.Volume, err = volumes.get(q, "", name); s.Volume == nil || !attachdetach.Attaches(s.Volume) {
				return none, err
			}
			var users []*corev1.Pod
			var errs [3]error
			if claim := claimOf(s.Volume); claim.Name != "" {
				users, errs[0] = q.usersOf(claim)
			}
			s.Driver, errs[1] = csiDrivers.get(q, "", attachdetach.DriverOf(s.Volume))
			s.Attachments, errs[2] = q.attachmentsOf(name)
			if err := cmp.Or(errs[:]...); err != nil {
				return none, err
			}
			s.Pods = q.compact(users)
			s.Policy = attachdetach.Policy{ForceOnTimeout: !q.switchedOn("disable-force-detach-on-timeout")}
			candidates, err := q.nodesWith(s)
			for _, node := range candidates {
				s.Nodes[node.Name] = node
			}
			return attachdetach.Explain(s, q.now()), err
		},
	)
}

// nodesWith returns the Nodes that may have a volume. Without CSI, only a Node's own status shows that.
func (q *inquiry) nodesWith(s attachdetach.Situation) (found []*corev1.Node, _ error) {
	if attachdetach.DriverOf(s.Volume) == "" {
		return nodes.in(q, "")
	}
	names := sets.New[string]()
	for _, pod := range s.Pods {
		names.Insert(pod.NodeName)
	}
	for _, a := range s.Attachments {
		names.Insert(a.Spec.NodeName)
	}
	for name := range names {
		if node, err := nodes.get(q, "", name); err != nil {
			return nil, err
		} else if node != nil {
			found = append(found, node)
		}
	}
	return found, nil
}

// unattached says why the kubelet may not mount one of a pod's volumes yet.
func (q *inquiry) unattached(pod *corev1.Pod, volume string) []Cause {
	standings, err := q.standings(volume)
	if err != nil {
		return []Cause{unseen("where volume "+volume+" is attached", err)}
	}
	here, judged := standings[pod.Spec.NodeName]
	if !judged || here.Listed || !here.Managed {
		return nil
	} else if here.Step != "" {
		return []Cause{
			because(
				"StepNotTaken",
				"the next step is to %s volume %s",
				here.Step,
				volume,
			).from(q.blame(controllers.AttachDetach)),
		}
	}
	own, _ := q.attachmentsOf(volume) // standings has read them
	var causes []Cause
	for _, node := range slices.Sorted(maps.Keys(standings)) {
		standing := standings[node]
		i := slices.IndexFunc(own, func(a *storagev1.VolumeAttachment) bool { return a.Spec.NodeName == node })
		switch {
		case i >= 0 && (own[i].DeletionTimestamp != nil || !own[i].Status.Attached):
			verdict, err := q.attachment(own[i])
			if node == pod.Spec.NodeName { // the volume is this Node's already, so no other holds it up
				return link("its attachment", verdict, err)
			}
			causes = append(causes, link("its attachment", verdict, err)...)
		case node != pod.Spec.NodeName && standing.Occupied:
			causes = append(causes, q.elsewhere(volume, node, standing))
		}
	}
	return causes
}

func (q *inquiry) elsewhere(volume, node string, standing attachdetach.Standing) Cause {
	cause := because("Elsewhere", "volume %s can be on one Node at a time, and is on node/%s", volume, node).shared()
	holders, err := q.unreleased(node, standing, true)
	if err != nil {
		return cause.from(unseen("that Node", err))
	} else if !anyHolds(holders) {
		cause = cause.try("%s  # if it can do without", command("delete", "pod", standing.Pods[0]))
	}
	return cause.from(holders...)
}
