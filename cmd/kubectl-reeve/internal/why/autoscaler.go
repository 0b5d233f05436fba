package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/podautoscaler"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

type autoscaler = autoscalingv2.HorizontalPodAutoscaler

// autoscaler goes by the conditions, which alone show the controller's memory of earlier recommendations. Asked
// about this one object, it also reads the metrics and plans afresh.
func (q *inquiry) autoscaler(hpa *autoscaler) (Verdict, error) {
	causes := q.autoscalerFaults(hpa)
	runner := q.blame(autoscalerController)
	if len(hpa.Status.Conditions) == 0 || runner.Reason == reasonAbsent {
		causes = []Cause{because(reasonStale, "its status is not kept up to date").from(runner)}
	}
	held := false
	for _, c := range hpa.Status.Conditions {
		if c.Type == autoscalingv2.ScalingLimited && c.Status == corev1.ConditionTrue ||
			strings.HasSuffix(c.Reason, "Stabilized") {
			held, causes = true, append(causes, limit(hpa, c))
		}
	}
	if !q.sweeping {
		causes = append(causes, q.arithmetic(hpa, held, anyHolds(causes))...)
	}
	ref := hpa.Spec.ScaleTargetRef
	size := fmt.Sprintf("%s %s, at %s", ref.Kind, ref.Name, text.Count(hpa.Status.CurrentReplicas, "replica"))
	return decide(because("Scaling", "autoscaler %s scales %s", nameOf(hpa), size),
		because("NotScaling", "autoscaler %s cannot scale %s", nameOf(hpa), size).of("autoscaler", hpa), causes), nil
}

func limit(hpa *autoscaler, c autoscalingv2.HorizontalPodAutoscalerCondition) Cause {
	if c.Reason == "TooManyReplicas" {
		return because(c.Reason, "the metrics ask for more than its maxReplicas, %d", hpa.Spec.MaxReplicas).
			try(`%s -p '{"spec":{"maxReplicas":%d}}'`, command("patch", "hpa", hpa), 2*int64(hpa.Spec.MaxReplicas))
	}
	return note(c.Reason, "%s", c.Message)
}

// Reeve's words, and stock's.
var noRequest = regexp.MustCompile(`(?:has no|missing) request for (cpu|memory)`)

func (q *inquiry) autoscalerFaults(hpa *autoscaler) []Cause {
	i := slices.IndexFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Status == corev1.ConditionFalse &&
			(c.Type == autoscalingv2.AbleToScale || c.Type == autoscalingv2.ScalingActive)
	})
	if i < 0 {
		return nil
	}
	c, ref := hpa.Status.Conditions[i], hpa.Spec.ScaleTargetRef
	target, said := owner{strings.ToLower(ref.Kind), hpa.Namespace, ref.Name}, because(c.Reason, "%s", c.Message)
	switch m := noRequest.FindStringSubmatch(c.Message); {
	case c.Reason == "FailedGetScale":
		said = said.try(
			`%s -p '{"spec":{"scaleTargetRef":{"name":"NAME"}}}'  # if it names the wrong target`,
			command("patch", "hpa", hpa),
		)
	case c.Reason == "FailedUpdateScale":
		said = q.refusal(said, hpa, c.Message)
	case c.Reason == "ScalingDisabled":
		said = said.asMinor().try("%s", target.command("scale", "--replicas=1"))
	case c.Reason == "AmbiguousSelector":
		said = said.titled("several autoscalers cover the pods of %s", target).
			try("%s  # or its rival", command("delete", "hpa", hpa))
	case m != nil:
		said = said.titled("pods of %s have no request for %s", target, m[1]).
			try("%s", q.change(target, "set resources", "--requests="+m[1]+"=SIZE"))
	default:
		said = said.from(q.metricsAPIs(hpa)...)
	}
	return []Cause{said}
}

// metricsAPIs follows those that an autoscaler needs, and that are missing or down.
func (q *inquiry) metricsAPIs(hpa *autoscaler) (causes []Cause) {
	all, err := apiServices.in(q, "")
	if err != nil {
		return []Cause{unseen("the metrics APIs", err)}
	}
	groups := sets.New[string]()
	for _, metric := range hpa.Spec.Metrics {
		groups.Insert(podautoscaler.GroupOf(metric))
	}
	for _, group := range sets.List(groups) {
		versions := where(all, func(s *apiService) bool { return s.Spec.Group == group })
		if len(versions) == 0 {
			causes = append(
				causes,
				because("APIMissing", "nothing serves API %s: install metrics-server or an adapter", group).shared(),
			)
		}
		for _, s := range versions {
			verdict, err := q.apiService(s)
			causes = append(causes, link("its APIService", verdict, err)...)
		}
	}
	return causes
}

// arithmetic shows what each metric asks for. held means that a window, a policy or a bound explains any difference.
func (q *inquiry) arithmetic(hpa *autoscaler, held, faulty bool) (causes []Cause) {
	release, err := q.Release()
	if err != nil {
		return []Cause{unseen("its metrics", err)}
	}
	settings := podautoscaler.Settings{
		Release: release, CPUInitializationPeriod: q.duration("horizontal-pod-autoscaler-cpu-initialization-period"),
		InitialReadinessDelay: q.duration("horizontal-pod-autoscaler-initial-readiness-delay"),
	}
	settings.Tolerance, _ = strconv.ParseFloat(
		q.setting("horizontal-pod-autoscaler-tolerance"),
		64,
	) // no manager starts with another value
	config := podautoscaler.Config{
		Settings: settings,
		Mapper:   q.Mapper,
		Scales:   q.Scales,
		Metrics:  q.Metrics,
		Clock:    q.Clock,
	}
	e, err := podautoscaler.Explain(q.ctx, config, hpa, func(selector labels.Selector) ([]*podcache.Pod, error) {
		selected, err := pods.matching(q, hpa.Namespace, selector)
		return q.compact(selected), err
	})
	for _, m := range e.Metrics {
		if m.Err == nil {
			causes = append(causes, metricNote(m))
		}
	}
	switch err = cmp.Or(err, e.Err); {
	case apierrors.IsForbidden(err):
		return append(causes, unseen("its metrics", err))
	case faulty:
	case err != nil:
		return append(causes, because("MetricFailed", "%v", err).from(q.metricsAPIs(hpa)...))
	case e.Desired != e.Current && !held:
		return append(
			causes,
			because(
				"StepNotTaken",
				"the next step is to scale from %d to %d",
				e.Current,
				e.Desired,
			).from(q.blame(autoscalerController)),
		)
	}
	return causes
}

func metricNote(m podautoscaler.Metric) Cause {
	current, target := m.Current.Value.String(), m.Target.Value.String()
	if m.Current.AverageUtilization != nil {
		current, target = fmt.Sprintf(
			"%d%% of the request",
			*m.Current.AverageUtilization,
		), fmt.Sprintf(
			"%d%%",
			ptr.Deref(m.Target.AverageUtilization, 0),
		)
	} else if m.Current.AverageValue != nil {
		current, target = m.Current.AverageValue.String()+" for each pod", m.Target.AverageValue.String()
	}
	cause := note(
		"Metric",
		"%s is %s and should be %s, which asks for %s",
		m.Name,
		current,
		target,
		text.Count(m.Replicas, "replica"),
	)
	if m.Tolerated {
		cause.Message += ", as it is within the tolerance"
	}
	if len(m.Unready) > 0 {
		cause = cause.from(
			note("Unready", "it leaves out these, which are starting: %s", text.Few(m.Unready)).about(m.Unready...),
		)
	}
	if len(m.Unsampled) > 0 {
		cause = cause.from(
			note("Unsampled", "it leaves out these, which have no sample: %s", text.Few(m.Unsampled)).about(m.Unsampled...),
		)
	}
	return cause
}
