package podautoscaler

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

type (
	status        = autoscalingv2.HorizontalPodAutoscalerStatus
	conditionType = autoscalingv2.HorizontalPodAutoscalerConditionType
	apiCondition  = autoscalingv2.HorizontalPodAutoscalerCondition
)

// condition is a new value for one. The zero value leaves it as it is.
type condition struct {
	status          corev1.ConditionStatus
	reason, message string
}

func yes(reason, message string) condition { return condition{corev1.ConditionTrue, reason, message} }

func no(reason, message string) condition { return condition{corev1.ConditionFalse, reason, message} }

// conditionOf returns the zero value if there is none.
func conditionOf(hpa *autoscaler, kind conditionType) apiCondition {
	if i := indexOf(hpa.Status.Conditions, kind); i >= 0 {
		return hpa.Status.Conditions[i]
	}
	return apiCondition{}
}

func indexOf(conditions []apiCondition, kind conditionType) int {
	return slices.IndexFunc(conditions, func(c apiCondition) bool { return c.Type == kind })
}

func setCondition(s *status, kind conditionType, to condition, now time.Time) {
	if to == (condition{}) {
		return
	}
	i := indexOf(s.Conditions, kind)
	if i < 0 {
		i, s.Conditions = len(s.Conditions), append(s.Conditions, apiCondition{Type: kind})
	}
	c := &s.Conditions[i]
	if c.Status != to.status {
		c.LastTransitionTime = metav1.NewTime(now)
	}
	c.Status, c.Reason, c.Message = to.status, to.reason, notice.Shorten(to.message)
}

// statusFor returns the status that shows a decision.
func statusFor(hpa *autoscaler, o *observation, d decision, settings Settings) status {
	s := *hpa.Status.DeepCopy()
	setCondition(&s, autoscalingv2.AbleToScale, d.ableToScale, o.ended)
	setCondition(&s, autoscalingv2.ScalingActive, d.scalingActive, o.ended)
	setCondition(&s, autoscalingv2.ScalingLimited, d.scalingLimited, o.ended)
	setCondition(&s, autoscalingv2.ScaledToZero, d.scaledToZero, o.ended)
	if o.targetErr != nil {
		return s
	}
	s.CurrentReplicas, s.DesiredReplicas = o.target.replicas, ptr.Deref(d.desired, s.DesiredReplicas)
	s.CurrentMetrics, s.ObservedGeneration = nil, nil
	for _, p := range d.proposals {
		s.CurrentMetrics = append(s.CurrentMetrics, p.status)
	}
	if settings.WritesGeneration {
		s.ObservedGeneration = new(hpa.Generation)
	}
	return s
}

// sameButForWording leaves out the messages, which each manager words in its own way.
func sameButForWording(a, b status) bool {
	same := slices.EqualFunc(a.Conditions, b.Conditions, func(a, b apiCondition) bool {
		return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason
	})
	a.Conditions, b.Conditions = nil, nil
	return same && equality.Semantic.DeepEqual(a, b)
}
