package podautoscaler

import (
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// The reasons that are read back from a status.
const (
	ambiguousSelector = "AmbiguousSelector"
	tooFewReplicas    = "TooFewReplicas"
	tooManyReplicas   = "TooManyReplicas"
)

var (
	// zeroIsMarkedFrom is the first release whose own controller goes by the condition ScaledToZero.
	zeroIsMarkedFrom = version.MajorMinor(1, 36)

	scaledToZero    = yes("ScaledToZero", "the autoscaler has set the size to 0, and will raise it again")
	notScaledToZero = no("NotScaledToZero", "the autoscaler has not set the size to 0")
)

// decision is what an observation calls for.
type decision struct {
	// desired is nil if no size could be computed.
	desired *int32
	// why explains a change of size.
	why string
	// recommended is what the metrics ask for, or nil.
	recommended *int32
	proposals   []proposal

	ableToScale, scalingActive, scalingLimited, scaledToZero condition
	warnings                                                 []notice.Notice
	// err is the first failure.
	err error
}

func (d *decision) warn(reason string, err error) {
	d.warnings = append(d.warnings, notice.Warning(reason, err.Error()))
	if d.err == nil {
		d.err = err
	}
}

// plan changes none of its arguments. hpa has the observation's spec, and the newest status.
func plan(hpa *autoscaler, o *observation, h *history, settings Settings) (d decision) {
	if o.targetErr != nil {
		d.ableToScale = no("FailedGetScale", "the target's scale cannot be read: "+o.targetErr.Error())
		d.warn(d.ableToScale.reason, o.targetErr)
		return d
	}
	d.ableToScale = yes("SucceededGetScale", "the target's scale was read")
	current := o.target.replicas
	switch bounded := withinBounds(hpa, current); {
	case suspended(hpa, current, settings.Release):
		d.desired = &current
		d.scalingActive = no("ScalingDisabled", "somebody has set the target's size to 0, so it is left alone")
	case bounded > current:
		d.desired, d.why = &bounded, "the size is below minReplicas"
	case bounded < current:
		d.desired, d.why = &bounded, "the size is above maxReplicas"
	default:
		if d.recommend(calculator{o, settings}); d.recommended != nil {
			p := pacer{hpa: hpa, history: h, current: current, now: o.ended, defaultWindow: settings.DownscaleStabilization}
			var size int32
			size, d.ableToScale = p.stabilize(*d.recommended)
			size, d.scalingLimited = p.limit(size)
			d.desired = &size
		}
	}
	// A mark that outlived its zero would make the next zero, which may be a person's, the autoscaler's own.
	if current > 0 && marksZero(o.hpa) && ptr.Deref(d.desired, current) > 0 {
		d.scaledToZero = notScaledToZero
	}
	return d
}

// recommend takes the highest proposal. A metric that has failed might have been the highest, so it forbids shrinking.
func (d *decision) recommend(c calculator) {
	if d.scalingActive = d.checkSelector(c.observation); d.err != nil {
		d.warn("FailedComputeMetricsReplicas", d.err)
		return
	}
	d.proposals = c.proposals()
	var highest *proposal
	for i, p := range d.proposals {
		switch {
		case p.err != nil:
			if d.err == nil {
				d.scalingActive = no(failureReason(p), "no size can be computed from "+p.err.Error())
			}
			d.warn(failureReason(p), p.err)
		case highest == nil || p.replicas > highest.replicas:
			highest = &d.proposals[i]
		}
	}
	if highest == nil || d.err != nil && highest.replicas < c.target.replicas {
		d.warn("FailedComputeMetricsReplicas",
			fmt.Errorf("the size stays, since %d of %d metrics have failed", len(d.warnings), len(d.proposals)))
		return
	}
	d.recommended = &highest.replicas
	d.scalingActive = yes("ValidMetricFound", "the size is computed from "+highest.name)
	if d.why = highest.name + " above target"; highest.replicas < c.target.replicas {
		d.why = "All metrics below target"
	}
}

func (d *decision) checkSelector(o *observation) condition {
	switch {
	case errors.Is(o.selectorErr, errNoSelector):
		d.warn("SelectorRequired", o.selectorErr)
		return no("InvalidSelector", d.err.Error())
	case o.selectorErr != nil:
		d.warn("InvalidSelector", fmt.Errorf("the status.selector of the target's scale: %w", o.selectorErr))
		return no("InvalidSelector", d.err.Error())
	case o.rival != "":
		d.warn(ambiguousSelector, fmt.Errorf("autoscaler %s also covers pods that match %s", o.rival, o.selector))
		return no(ambiguousSelector, d.err.Error())
	}
	return condition{}
}

func failureReason(p proposal) string {
	if errors.As(p.err, new(specError)) {
		return "InvalidMetricSourceType"
	}
	return "FailedGet" + string(p.metric) + "Metric"
}

func minReplicas(hpa *autoscaler) int32 { return ptr.Deref(hpa.Spec.MinReplicas, 1) }

func withinBounds(hpa *autoscaler, replicas int32) int32 {
	return min(max(replicas, minReplicas(hpa)), hpa.Spec.MaxReplicas)
}

// suspended reports whether a target is at a zero that is not the autoscaler's own.
func suspended(hpa *autoscaler, replicas int32, release *version.Version) bool {
	own := marksZero(hpa) || minReplicas(hpa) == 0 && release.LessThan(zeroIsMarkedFrom)
	return replicas == 0 && !own
}

func marksZero(hpa *autoscaler) bool {
	return conditionOf(hpa, autoscalingv2.ScaledToZero).Status == corev1.ConditionTrue
}
