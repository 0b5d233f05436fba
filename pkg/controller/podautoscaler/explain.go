package podautoscaler

import (
	"context"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Explanation is what the controller's rules make of an autoscaler's metrics now. It knows no earlier
// recommendation, so no stabilization window holds it.
type Explanation struct {
	// Current is the target's size. Desired is what it should be, or Current if that cannot be computed.
	Current, Desired int32
	// Metrics has an entry for each of spec.metrics, or none if the size does not follow from them.
	Metrics []Metric
	// Err is the first failure.
	Err error
}

// Metric is the arithmetic of one metric.
type Metric struct {
	Name    string
	Target  autoscalingv2.MetricTarget
	Current autoscalingv2.MetricValueStatus
	// Replicas is the size that it asks for. Tolerated means that it would ask for another with no tolerance.
	Replicas  int32
	Tolerated bool
	// Unready and Unsampled name the pods that its value leaves out.
	Unready, Unsampled []string
	Err                error
}

// GroupOf returns the aggregated API that a metric is read from.
func GroupOf(metric autoscalingv2.MetricSpec) string {
	return map[metricsAPI]string{
		resourceAPI: metricsv1beta1.GroupName, customAPI: customv1beta2.GroupName, externalAPI: externalv1beta1.GroupName,
	}[apiOf(metric)]
}

// Explain reads an autoscaler's target and metrics live. Of config it needs Settings, Mapper, Scales, Metrics and
// Clock. The error is that of reading the target or its pods.
func Explain(
	ctx context.Context, config Config, hpa *autoscalingv2.HorizontalPodAutoscaler,
	pods func(labels.Selector) ([]*podcache.Pod, error),
) (_ Explanation, err error) {
	c, o := &Controller{config: config}, &observation{hpa: hpa, readings: make([]reading, len(hpa.Spec.Metrics))}
	if o.target, err = c.liveTarget(ctx, hpa); err != nil {
		return Explanation{}, err
	}
	if o.selector, o.selectorErr = labels.Parse(o.target.selector); o.selectorErr == nil && o.selector.Empty() {
		o.selectorErr = errNoSelector
	} else if o.selectorErr == nil {
		if o.pods, err = pods(o.selector); err != nil {
			return Explanation{}, err
		}
		o.pods = slices.DeleteFunc(slices.Clone(o.pods), func(pod *podcache.Pod) bool { return !pod.Active() })
		for _, api := range []metricsAPI{resourceAPI, customAPI, externalAPI} {
			c.readMetrics(ctx, o, api)
		}
	}
	o.ended = config.Clock.Now()

	d := plan(hpa, o, &history{}, config.Settings)
	e := Explanation{Current: o.target.replicas, Desired: o.target.replicas, Err: d.err}
	if d.desired != nil {
		e.Desired = *d.desired
	}
	for i, p := range d.proposals {
		e.Metrics = append(e.Metrics, calculator{o, config.Settings}.explain(i, p))
	}
	return e, nil
}

func (c calculator) explain(i int, p proposal) Metric {
	m, spec := Metric{Name: p.name, Replicas: p.replicas, Err: p.err}, c.hpa.Spec.Metrics[i]
	source, perPod := resourceSourceOf(spec)
	switch status := p.status; {
	case p.err != nil:
		return m
	case status.Resource != nil:
		m.Target, m.Current = source.Target, status.Resource.Current
	case status.ContainerResource != nil:
		m.Target, m.Current = source.Target, status.ContainerResource.Current
	case status.Pods != nil:
		m.Target, m.Current, perPod = spec.Pods.Target, status.Pods.Current, true
	case status.Object != nil:
		m.Target, m.Current = spec.Object.Target, status.Object.Current
	case status.External != nil:
		m.Target, m.Current = spec.External.Target, status.External.Current
	}

	trial := *c.observation
	trial.hpa = c.hpa.DeepCopy()
	trial.hpa.Spec.Behavior = nil
	strict := calculator{&trial, c.Settings}
	strict.Tolerance = 0
	m.Tolerated = p.replicas == c.target.replicas && strict.propose(spec, c.readings[i]).replicas != p.replicas

	for j := 0; perPod && j < len(c.pods); j++ {
		trial.pods = c.pods[j : j+1]
		// The only error is that this one pod gives no value.
		if u, _ := strict.sumPods(source, goal{average: 1}, c.readings[i].samples); u.unready.pods > 0 {
			m.Unready = append(m.Unready, c.pods[j].Name)
		} else if u.missing.pods > 0 {
			m.Unsampled = append(m.Unsampled, c.pods[j].Name)
		}
	}
	return m
}
