package attachdetach

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// forceAfter is stock's.
	forceAfter = 6 * time.Minute
	// silenceLimit is how long an attacher may say nothing before the pods are told.
	silenceLimit = 2 * time.Minute
	// unindexedRecheck is for the waits whose end no index leads back from: on a doubted pod, or on an
	// attachment whose PersistentVolume is gone.
	unindexedRecheck = 15 * time.Second
)

// The reasons for a forced detach, as the metric has them.
const (
	forcedOutOfService = "out-of-service"
	forcedOnTimeout    = "timeout"
)

type action string

const (
	// attach creates the VolumeAttachment.
	attach action = "attach"
	// list tells the kubelet that it may mount. For iSCSI and FC, that is all there is to attaching.
	list action = "list"
	// unlist takes that back, since somebody else has detached the volume.
	unlist action = "unlist"
	// detach unlists the volume and deletes its VolumeAttachment.
	detach action = "detach"
	// force is detach for a volume that the Node still says it uses.
	force action = "force"
)

type step struct {
	action action
	site   *site
	// despite are the sites whose stuck detach an attach does not wait for.
	despite []*site
}

type planner struct {
	observed
	policy Policy
	now    time.Time
	// granted is the site that an earlier step of this plan gives the volume to.
	granted *site

	plan
}

type plan struct {
	steps   []step
	notices []notice.Addressed
	// recheck is 0 if only an event can change the plan.
	recheck time.Duration
}

func planVolume(o observed, policy Policy, now time.Time) plan {
	p := planner{observed: o, policy: policy, now: now}
	for _, s := range o.sites {
		switch {
		case s.listed && p.isCSI() && p.policy.Reattach && !usable(s.attachment) && (s.inUse || o.holds(s)):
			p.do(unlist, s)
		case o.wants(s):
			p.planWanted(s)
		case s.doubted && s.occupied():
			p.after(unindexedRecheck)
		case !o.holds(s):
			p.planUnwanted(s)
		}
	}
	return p.plan
}

func (o observed) isCSI() bool { return o.name.Plugin() == volumes.CSIPlugin }

func (o observed) wants(s *site) bool { return len(s.uses) > 0 && o.attachable }

// holds reports whether a pod keeps the volume from being detached. If its driver no longer needs attaching, the
// attachment stays for as long as it is in use.
func (o observed) holds(s *site) bool { return o.wants(s) || s.doubted || len(s.uses) > 0 && s.inUse }

// usable reports whether the kubelet may mount under an attachment. One that is not may still hold the disk.
func usable(attachment *storagev1.VolumeAttachment) bool {
	return attachment != nil && attachment.Status.Attached && attachment.DeletionTimestamp == nil
}

func (p *planner) do(a action, s *site) { p.steps = append(p.steps, step{action: a, site: s}) }

func (p *planner) after(wait time.Duration) { p.recheck = worker.Sooner(p.recheck, wait) }

func (p *planner) planWanted(s *site) {
	switch {
	case s.listed || !s.managed:
	case s.attachment == nil || usable(s.attachment):
		p.grant(s)
	default:
		p.awaitAttacher(s)
	}
}

// grant takes the next step towards a mount, unless the volume is exclusive and another Node may have it.
func (p *planner) grant(s *site) {
	next := step{action: list, site: s}
	if p.isCSI() && s.attachment == nil {
		next.action = attach
	}
	var rivals, blockers []*site
	if slices.ContainsFunc(s.uses, exclusive) {
		rivals = p.sites
	}
	for _, other := range rivals {
		switch {
		case other == s:
		case other.held && !s.held:
			blockers = append(blockers, other)
		case other.listed || other == p.granted || !p.isCSI() && other.gone && len(other.uses) > 0:
			blockers = append(blockers, other)
		case s.attachment != nil || !other.occupied():
		case abandoned(other):
			next.despite = append(next.despite, other)
		default:
			blockers = append(blockers, other)
		}
	}
	if len(blockers) == 0 {
		p.steps, p.granted = append(p.steps, next), s
		return
	}
	for _, use := range s.uses {
		p.warn(use, waitingForDetach(use, blockers))
	}
	if slices.ContainsFunc(blockers, func(other *site) bool { return other.orphaned && other.unadopted }) {
		p.after(unindexedRecheck)
	}
}

// exclusive reports whether a use needs the volume to be on no other Node. Inline iSCSI and FC never do.
func exclusive(use volumes.Use) bool {
	modes := use.AccessModes()
	return len(modes) > 0 && !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}

// abandoned reports whether all that is left at a site is a detach that fails since the machine is no more.
func abandoned(s *site) bool {
	return (s.gone || s.outOfService) && len(s.foreign) == 0 &&
		s.attachment.DeletionTimestamp != nil && s.attachment.Status.DetachError != nil
}

func (p *planner) awaitAttacher(s *site) {
	problem, left := attacherProblem(s.attachment, p.now)
	if p.after(left); problem == "" {
		return
	}
	for _, use := range s.uses {
		p.warn(use, attachFailed(use, problem))
	}
}

func (p *planner) planUnwanted(s *site) {
	deletable := s.attachment != nil && s.attachment.DeletionTimestamp == nil && !s.unadopted
	switch {
	case !s.listed && !deletable:
	case !s.inUse:
		p.do(detach, s)
	case p.policy.forces(s.nodeState, p.now.Sub(s.unwantedSince)) != "":
		p.do(force, s)
	case p.policy.ForceOnTimeout && !s.ready:
		p.after(s.unwantedSince.Add(forceAfter).Sub(p.now))
	}
}

// forces returns why a volume that no pod wants is to be detached even if it is in use, or "".
func (p Policy) forces(node nodeState, unwantedFor time.Duration) string {
	switch {
	case node.outOfService:
		return forcedOutOfService
	case p.ForceOnTimeout && !node.ready && unwantedFor >= forceAfter:
		return forcedOnTimeout
	}
	return ""
}
