package podautoscaler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

var (
	now      = time.Unix(1e9, 0)
	defaults = Settings{
		Tolerance: 0.1, DownscaleStabilization: 5 * time.Minute, CPUInitializationPeriod: 5 * time.Minute,
		InitialReadinessDelay: 30 * time.Second, Release: version.MajorMinor(1, 37), WritesGeneration: true,
	}
)

const (
	cpuAt50      = "{type: Resource, resource: {name: cpu, target: {averageUtilization: 50}}}"
	cpuAt200     = "{type: Resource, resource: {name: cpu, target: {averageUtilization: 200}}}"
	podsAt50     = "{type: Pods, pods: {metric: {name: m}, target: {averageValue: 50m}}}"
	valueAt100   = "{type: Object, object: {metric: {name: m}, target: {type: Value, value: 100m}}}"
	averageAt100 = "{type: External, external: {metric: {name: m}, target: {averageValue: 100m}}}"
)

func parse(t *testing.T, spec, status string) *autoscaler {
	t.Helper()
	hpa := &autoscaler{}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{spec: {maxReplicas: 20, %s}, status: {%s}}", spec, status), hpa); err != nil {
		t.Fatal(err)
	}
	return hpa
}

// podsOf reads words such as "80", "pending" or "starting:80", where the number is a sample. Each pod requests 100.
func podsOf(words string) ([]*podcache.Pod, map[string]sample) {
	var pods []*podcache.Pod
	samples := map[string]sample{}
	for i, word := range strings.Fields(words) {
		pod := &podcache.Pod{
			Phase: corev1.PodRunning, Ready: true, HasReadyCondition: true, StartTime: now.Add(-time.Hour).Unix(),
			ReadyChanged: metav1.NewTime(now.Add(-time.Hour)), Requests: []podcache.Request{{Container: "app", Resource: "cpu", Milli: 100}},
		}
		pod.Name = fmt.Sprint(i)
		state, _, _ := strings.Cut(word, ":")
		switch state {
		case "pending":
			pod.Phase, pod.Ready = corev1.PodPending, false
		case "starting":
			pod.StartTime, pod.ReadyChanged.Time = now.Add(-time.Minute).Unix(), now.Add(-10*time.Second)
		case "never-ready":
			pod.Ready, pod.ReadyIsFalse = false, true
		case "once-ready":
			pod.Ready, pod.ReadyIsFalse, pod.ReadyChanged.Time = false, true, now
		case "no-condition":
			pod.Ready, pod.HasReadyCondition = false, false
		case "no-request":
			pod.Requests[0].Resource = ""
		case "zero-request":
			pod.Requests[0].Milli = 0
		}
		s := sample{from: now.Add(-30 * time.Second)}
		if _, err := fmt.Sscan(word[strings.Index(word, ":")+1:], &s.value); err == nil {
			samples[pod.Name] = s
		}
		pods = append(pods, pod)
	}
	return pods, samples
}

func TestProposals(t *testing.T) {
	const huge = "9223372036854775807"
	for name, test := range map[string]struct {
		metric, behavior, pods string
		spec, status           int32
		value                  int64
		want                   string
	}{
		"up":                                {metric: cpuAt50, pods: "80 70", spec: 2, want: "3"},
		"down":                              {metric: cpuAt50, pods: "10 10 10 10", spec: 4, want: "1"},
		"the edge of tolerance":             {metric: cpuAt50, pods: "55 56", spec: 2, want: "2"},
		"a tolerance of its own":            {metric: cpuAt50, behavior: "{scaleUp: {tolerance: 0.01}}", pods: "52 52", spec: 2, want: "3"},
		"which is for one direction":        {metric: cpuAt50, behavior: "{scaleDown: {tolerance: 0.01}}", pods: "52 52", spec: 2, want: "2"},
		"a missing pod is idle going up":    {metric: cpuAt50, pods: "100 100 missing", spec: 3, want: "4"},
		"and busy going down":               {metric: cpuAt50, pods: "0 0 0 missing", spec: 4, want: "2"},
		"at a target above its request":     {metric: cpuAt200, pods: "10 10 10 missing", spec: 4, want: "2"},
		"or at the target value":            {metric: podsAt50, pods: "0 0 0 missing", spec: 4, want: "1"},
		"it never turns the direction":      {metric: cpuAt50, pods: "60 missing missing", spec: 3, want: "3"},
		"nor does a surge":                  {metric: cpuAt50, pods: "20 20 20 20 20 missing", spec: 2, want: "2"},
		"an unready pod is idle going up":   {metric: cpuAt50, pods: "100 pending", spec: 2, want: "2"},
		"and left out going down":           {metric: cpuAt50, pods: "20 20 pending", spec: 3, want: "1"},
		"the CPU of a start does not count": {metric: cpuAt50, pods: "50 starting:900 never-ready:900 no-condition:900", spec: 4, want: "4"},
		"other metrics of a start do":       {metric: podsAt50, pods: "50 starting:150", spec: 2, want: "4"},
		"so does a pod that was once ready": {metric: cpuAt50, pods: "50 once-ready:150", spec: 2, want: "4"},
		"huge samples":                      {metric: cpuAt50, pods: huge + " " + huge, spec: 2, want: "2147483647"},
		"no pod":                            {metric: cpuAt50, spec: 2, want: "cpu: " + errNoPods.Error()},
		"no sample":                         {metric: cpuAt50, pods: "missing pending:9", spec: 2, want: "cpu: " + errNoSamples.Error()},
		"no request":                        {metric: cpuAt50, pods: "50 no-request:50", spec: 2, want: "cpu: container app of pod 1 has no request for cpu"},
		"a request of 0":                    {metric: cpuAt50, pods: "zero-request:50", spec: 1, want: "cpu: " + errZeroRequest.Error()},

		"a value goes by ready pods":      {metric: valueAt100, value: 200, pods: "1 1 pending never-ready", spec: 4, want: "4"},
		"a value from zero":               {metric: valueAt100, value: 101, want: "2"},
		"an average":                      {metric: averageAt100, value: 450, spec: 2, status: 2, want: "5"},
		"a surge is no ratchet":           {metric: averageAt100, value: 500, spec: 4, status: 5, want: "4"},
		"an average of no pods":           {metric: averageAt100, value: 1, want: "1"},
		"from zero while old pods linger": {metric: averageAt100, value: 200, status: 2, want: "2"},
		"nothing for no pods":             {metric: averageAt100, want: "0"},
		"a huge value":                    {metric: averageAt100, value: math.MaxInt64, spec: 1, status: 1, want: "2147483647"},
		"a negative value":                {metric: averageAt100, value: -5000, spec: 1, status: 1, want: "0"},
		"a source of a later release":     {metric: "{type: Later}", spec: 1, want: `"Later" metric: this source is not known`},
	} {
		pods, samples := podsOf(test.pods)
		o := &observation{
			hpa:    parse(t, fmt.Sprintf("metrics: [%s], behavior: %s", test.metric, cmp.Or(test.behavior, "null")), ""),
			target: target{replicas: test.spec, statusReplicas: test.status}, ended: now,
			pods: pods, readings: []reading{{samples: samples, value: test.value}},
		}
		p := calculator{o, defaults}.proposals()[0]
		have := fmt.Sprint(p.replicas)
		if p.err != nil {
			have = p.err.Error()
		}
		if have != test.want {
			t.Errorf("%s: want %s, have %s", name, test.want, have)
		}
	}
}

func TestRequests(t *testing.T) {
	containers := []podcache.Request{
		{Container: "app", Resource: "cpu", Milli: 100}, {Container: "app", Resource: "memory", Milli: 7}, {Container: "proxy", Resource: "cpu", Milli: 20},
	}
	withOwn := append([]podcache.Request{{Resource: "cpu", Milli: 500}}, containers...)
	for _, test := range []struct {
		requests []podcache.Request
		source   podsSource
		want     string
	}{
		{containers, podsSource{Name: "cpu"}, "120 <nil>"},
		{containers, podsSource{Name: "memory"}, "0 container proxy of pod  has no request for memory"},
		{containers, podsSource{Name: "memory", Container: "app"}, "7 <nil>"},
		{containers, podsSource{Name: "cpu", Container: "other"}, "0 pod  has no container other"},
		{withOwn, podsSource{Name: "cpu"}, "500 <nil>"},
		{withOwn, podsSource{Name: "cpu", Container: "proxy"}, "20 <nil>"},
	} {
		if have := fmt.Sprint(requestOf(&podcache.Pod{Requests: test.requests}, test.source)); have != test.want {
			t.Errorf("%+v: have %s", test, have)
		}
	}
}

func TestQuantitiesSaturate(t *testing.T) {
	for text, want := range map[string]int64{"1500m": 1500, "1n": 1, "10E": math.MaxInt64, "1e300": math.MaxInt64, "-10E": math.MinInt64} {
		if have := milli(new(resource.MustParse(text))); have != want {
			t.Errorf("%s is %d", text, have)
		}
	}
}

// TestDecisions plays one minute for each proposal, and takes each decision as carried out. A proposal is a list
// with a size for each metric, or -1 for one that fails.
func TestDecisions(t *testing.T) {
	const (
		ownZero = "conditions: [{type: ScaledToZero, status: 'True'}]"
		atOnce  = "stabilizationWindowSeconds: 0"
	)
	down := func(rules string) string { return "behavior: {scaleDown: {" + rules + "}}" }
	up := func(rules string) string { return "behavior: {scaleUp: {" + rules + "}}" }
	const twoPolicies = "policies: [{type: Pods, value: 1, periodSeconds: 90}, {type: Percent, value: 50, periodSeconds: 90}]"
	for name, test := range map[string]struct {
		spec, status string
		release      uint
		size         int32
		proposals    string
		// want is the sizes, and then the last decision's reasons.
		want string
	}{
		"at most doubling":               {size: 1, proposals: "30 30 30", want: "4 8 16 ReadyForNewScale ValidMetricFound ScaleUpLimit"},
		"up to the bound":                {size: 16, proposals: "30", want: "20 ReadyForNewScale ValidMetricFound TooManyReplicas"},
		"a past spike holds, not raises": {size: 2, proposals: "30 1 1", want: "4 4 4 ScaleDownStabilized ValidMetricFound DesiredWithinRange"},
		"a new leader waits a window":    {size: 5, proposals: "2 2 2 2 3 0", want: "5 5 5 5 5 3 ScaleDownStabilized ValidMetricFound DesiredWithinRange"},
		"but not for an idle one": {
			size: 1, proposals: "0 0", status: "conditions: [{type: ScalingLimited, reason: TooFewReplicas}]",
			want: "1 1 ReadyForNewScale ValidMetricFound TooFewReplicas",
		},
		"unless its bound has moved": {
			size: 5, proposals: "0", status: "conditions: [{type: ScalingLimited, reason: TooFewReplicas}]",
			want: "5 ScaleDownStabilized ValidMetricFound DesiredWithinRange",
		},
		"an up window":       {spec: up("stabilizationWindowSeconds: 90, " + twoPolicies), size: 4, proposals: "6 5 6", want: "4 4 5 ScaleUpStabilized ValidMetricFound DesiredWithinRange"},
		"the larger policy":  {spec: up(twoPolicies), size: 3, proposals: "20 20 20", want: "5 5 8 ReadyForNewScale ValidMetricFound ScaleUpLimit"},
		"the smaller policy": {spec: up("selectPolicy: Min, " + twoPolicies), size: 3, proposals: "20 20 20", want: "4 4 5 ReadyForNewScale ValidMetricFound ScaleUpLimit"},
		"going down":         {spec: down(atOnce + ", " + twoPolicies), size: 9, proposals: "1 1 1", want: "4 4 2 ReadyForNewScale ValidMetricFound ScaleDownLimit"},
		"disabled":           {spec: down(atOnce + ", selectPolicy: Disabled, " + twoPolicies), size: 9, proposals: "1", want: "9 ReadyForNewScale ValidMetricFound ScaleDownLimit"},
		"an allowance that the last leader may have spent": {
			spec: down(atOnce + ", " + twoPolicies), status: "lastScaleTime: " + now.UTC().Format(time.RFC3339),
			size: 8, proposals: "1 1 1", want: "8 8 4 ReadyForNewScale ValidMetricFound ScaleDownLimit",
		},
		"the highest proposal":            {size: 3, proposals: "1,5,4", want: "5 ReadyForNewScale ValidMetricFound DesiredWithinRange"},
		"a failed metric lets it grow":    {size: 3, proposals: "-1,5", want: "5 ReadyForNewScale ValidMetricFound DesiredWithinRange"},
		"but not shrink":                  {spec: down(atOnce + ", " + twoPolicies), size: 3, proposals: "1,-1", want: "3 SucceededGetScale FailedGetExternalMetric"},
		"a bound needs no metric":         {size: 30, proposals: "-1", want: "20 SucceededGetScale"},
		"a person's zero":                 {spec: "minReplicas: 0", proposals: "3", want: "0 SucceededGetScale ScalingDisabled"},
		"any zero, on an old release":     {spec: "minReplicas: 0", release: 34, proposals: "3", want: "3 ReadyForNewScale ValidMetricFound DesiredWithinRange"},
		"its own zero":                    {spec: "minReplicas: 0", status: ownZero, proposals: "3", want: "3 ReadyForNewScale ValidMetricFound DesiredWithinRange"},
		"its own zero, under a new bound": {spec: "minReplicas: 2", status: ownZero, proposals: "-1", want: "2 SucceededGetScale"},
		"a mark that outlived its zero":   {spec: "minReplicas: 0", status: ownZero, size: 2, proposals: "-1", want: "2 SucceededGetScale FailedGetExternalMetric NotScaledToZero"},
	} {
		hpa, h, size, settings := parse(t, test.spec, test.status), &history{}, test.size, defaults
		settings.Release = version.MajorMinor(1, cmp.Or(test.release, 37))
		var have []string
		var d decision
		for minute, proposals := range strings.Fields(test.proposals) {
			o := observe(t, hpa, size, proposals, now.Add(time.Duration(minute)*time.Minute))
			h.see(o, hpa)
			if d = plan(hpa, o, h, settings); d.recommended != nil {
				h.recommend(hpa, recommendation{*d.recommended, o.ended}, settings.DownscaleStabilization)
			}
			if d.desired != nil && *d.desired != size {
				h.record(change{from: size, to: *d.desired, at: o.ended})
				size = *d.desired
			}
			have = append(have, fmt.Sprint(size))
		}
		have = append(have, d.ableToScale.reason, d.scalingActive.reason, d.scalingLimited.reason, d.scaledToZero.reason)
		if have := strings.Join(strings.Fields(strings.Join(have, " ")), " "); have != test.want {
			t.Errorf("%s:\nwant %s\nhave %s", name, test.want, have)
		}
	}
}

// observe gives hpa a metric for each proposal. With no replicas in the target's status, no tolerance applies.
func observe(t *testing.T, hpa *autoscaler, size int32, proposals string, at time.Time) *observation {
	t.Helper()
	o := &observation{hpa: hpa, began: at, ended: at, target: target{replicas: size}, selector: labels.Everything()}
	hpa.Spec.Metrics = nil
	for proposal := range strings.SplitSeq(proposals, ",") {
		r := reading{value: 100 * new(resource.MustParse(proposal)).Value()}
		if r.value < 0 {
			r.err = errors.New("down")
		}
		o.readings, hpa.Spec.Metrics = append(o.readings, r), append(hpa.Spec.Metrics, parse(t, "metrics: ["+averageAt100+"]", "").Spec.Metrics...)
	}
	return o
}

func TestAWriteOfUnknownFateCountsOnceItShows(t *testing.T) {
	for size, want := range map[int32]*metav1.Time{2: nil, 4: {Time: now}} {
		hpa, h := parse(t, "", ""), &history{}
		h.see(observe(t, hpa, 2, "4", now), hpa)
		h.attempt = &change{from: 2, to: 4, at: now}
		h.see(observe(t, hpa, size, "4", now.Add(time.Second)), hpa)
		if start, last := h.sizeAt(now.Add(-time.Minute), size), h.lastScaleTime(nil); start != 2 || !last.Equal(want) {
			t.Errorf("With %d pods, the period began with %v, and the last change was at %v", size, start, last)
		}
	}
}

func TestStatusKeepsForeignConditionsAndStocksWording(t *testing.T) {
	hpa := parse(t, "", `observedGeneration: 0, currentReplicas: 0, desiredReplicas: 0, conditions: [{type: Foreign, status: 'True'},
		{type: AbleToScale, status: 'True', reason: SucceededGetScale, message: theirs}, {type: ScalingActive, status: 'False', reason: ScalingDisabled}]`)
	for size, same := range map[int32]bool{0: true, 2: false} {
		o := observe(t, hpa, size, "-1", now)
		s := statusFor(hpa, o, plan(hpa, o, &history{}, defaults), defaults)
		if sameButForWording(hpa.Status, s) != same || s.Conditions[0].Type != "Foreign" || !s.Conditions[indexOf(s.Conditions, autoscalingv2.ScalingActive)].LastTransitionTime.IsZero() {
			t.Errorf("With %d pods the status is %+v", size, s)
		}
	}
}
