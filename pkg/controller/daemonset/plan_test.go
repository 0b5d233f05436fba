package daemonset

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newObserved reads Nodes such as "a" and "b:NoSchedule", and pods such as "a1:old,unready". A pod is on the Node
// that its name begins with, and is up to date and available unless it says otherwise.
func newObserved(t *testing.T, spec, nodes, pods string) observed {
	t.Helper()
	set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{appsv1.DeprecatedTemplateGeneration: "2"}}}
	if err := yaml.UnmarshalStrict([]byte("{minReadySeconds: 10, "+spec+"}"), &set.Spec); err != nil {
		t.Fatal(err)
	}
	o := observed{set: workloadcache.CompactDaemonSet(set), hash: "new", verdicts: verdicts{}}
	for description := range strings.FieldsSeq(nodes) {
		name, effect, _ := strings.Cut(description, ":")
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}}
		node.Spec.Taints = []corev1.Taint{
			{Key: "own", Effect: corev1.TaintEffect(effect)}, {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
		}
		o.nodes = append(o.nodes, node)
	}
	o.verdicts.update(o.nodes, newPlacement(o.set.Spec.Placement).fitOf)
	for description := range strings.FieldsSeq(pods) {
		name, traits, _ := strings.Cut(description, ":")
		pod := &podcache.Pod{NodeName: name[:1], Phase: corev1.PodRunning, Ready: true, ReadyChanged: metav1.NewTime(now.Add(-time.Hour))}
		pod.Name, pod.Labels = name, map[string]string{hashLabel: "new"}
		for trait := range strings.SplitSeq(traits, ",") {
			switch trait {
			case "old":
				pod.Labels[hashLabel] = "old"
			case "generation":
				pod.Labels[generationLabel] = "2"
			case "unready":
				pod.Ready = false
			case "fresh":
				pod.ReadyChanged = metav1.NewTime(now.Add(-time.Second))
			case "failed":
				pod.Phase, pod.Ready = corev1.PodFailed, false
			case "deleted":
				pod.DeletionTimestamp = &metav1.Time{}
			case "unbound":
				pod.NodeName, pod.Scheduling = "", &podcache.Scheduling{TargetNode: name[:1]}
			}
		}
		o.pods = append(o.pods, pod)
	}
	return o
}

func describe(d desired) string {
	var parts []string
	for _, node := range d.create {
		parts = append(parts, "+"+node)
	}
	for i, pods := range [][]*podcache.Pod{d.ended, d.misplaced, d.delete} {
		for _, pod := range pods {
			parts = append(parts, []string{"ended ", "misplaced ", "-"}[i]+pod.Name)
		}
	}
	return strings.Join(parts, " ")
}

func TestPlan(t *testing.T) {
	const (
		rolling = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}"
		percent = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 34%}}"
		surge   = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	)
	for name, test := range map[string]struct{ spec, nodes, pods, want string }{
		"taints":                            {rolling, "a b:NoSchedule c:NoExecute d:PreferNoSchedule", "", "+a +d"},
		"a pod stays despite NoSchedule":    {rolling, "b:NoSchedule c:NoExecute", "b1 c1", "misplaced c1"},
		"a selector":                        {rolling + ", template: {spec: {nodeSelector: {name: b}}}", "a b", "a1", "+b misplaced a1"},
		"a nodeName":                        {rolling + ", template: {spec: {nodeName: b}}", "a b", "", "+b"},
		"a Node that is gone":               {rolling, "", "a1 b1:unbound", "misplaced b1"},
		"a duplicate":                       {rolling, "a", "a1:unbound a2 a3", "-a3 -a1"},
		"a terminating pod holds its Node":  {rolling, "a b", "a1:deleted b1:deleted,failed", "+b"},
		"a failed pod":                      {rolling, "a", "a1:failed", "ended a1"},
		"OnDelete":                          {"updateStrategy: {type: OnDelete}", "a", "a1:old,unready", ""},
		"either label will do":              {rolling, "a", "a1:old,generation", ""},
		"one at a time":                     {rolling, "a b c", "a1:old b1:old c1:old", "-a1"},
		"a percentage rounds up":            {percent, "a b c", "a1:old b1:old c1:old", "-a1 -b1"},
		"an unready pod uses the budget":    {rolling, "a b", "a1:unready b1:old", ""},
		"so does a Node with none":          {rolling, "a b", "b1:old", "+a"},
		"unready old pods all go":           {rolling, "a b c", "a1:old b1:old,unready c1:old,unready", "-b1 -c1"},
		"pods that just turned ready don't": {rolling, "a b c", "a1:old,fresh b1:old,fresh c1:old,fresh", "-a1"},
		"a surge":                           {surge, "a b", "a1:old b1:old", "+a"},
		"a surge waits":                     {surge, "a b", "a1:old a2:fresh b1:old", ""},
		"a surge goes on":                   {surge, "a b", "a1:old a2 b1:old", "+b -a1"},
		"an unready old pod is no surge":    {surge, "a b", "a1:old a2:unready b1:old,unready", "+b"},
		"and goes at once":                  {surge, "a", "a1:old,unready a2:unready", "-a1"},
		"a surge pod that has failed":       {surge, "a b", "a1:old a2:failed b1:old", "ended a2"},
		"beside an unready old pod":         {surge, "a", "a1:old,unready a2:failed", "ended a2"},
		"a surge needs no free Node":        {surge, "a", "a1:deleted", "+a"},
		"a surge leaves a tainted Node":     {surge, "a b:NoSchedule", "a1 b1:old", "-b1"},
		"but not while it is needed":        {surge, "a b:NoSchedule", "a1:unready b1:old", ""},
	} {
		if have := describe(plan(newObserved(t, test.spec, test.nodes, test.pods), now)); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}

func TestStatus(t *testing.T) {
	d := plan(newObserved(t, "", "a b c d e:NoSchedule", "a1 b1:old,fresh c1:unready e1"), now)
	want := appsv1.DaemonSetStatus{
		DesiredNumberScheduled: 4, CurrentNumberScheduled: 3, NumberMisscheduled: 1, UpdatedNumberScheduled: 2,
		NumberReady: 2, NumberAvailable: 1, NumberUnavailable: 3,
	}
	if d.status.String() != want.String() || d.recheckAfter != 9*time.Second {
		t.Errorf("Have %s, and a recheck after %s", &d.status, d.recheckAfter)
	}
}

func TestEndedPodsBackOffUntilTheNodeTurnsReady(t *testing.T) {
	o := newObserved(t, "", "a", "a1:failed")
	node, b := o.nodes[0], backoff{}
	aheadOfOurClock := metav1.NewTime(now.Add(time.Hour))
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: aheadOfOurClock},
	}
	for range 3 {
		b = b.next(node, now)
	}
	o.backoffs = map[string]backoff{"a": b}
	if d := plan(o, now.Add(time.Second)); describe(d) != "" || d.recheckAfter != 3*time.Second {
		t.Errorf("Have %q, and a recheck after %s", describe(d), d.recheckAfter)
	}
	node.Status.Conditions[0].LastTransitionTime = metav1.NewTime(aheadOfOurClock.Add(time.Second))
	if have := describe(plan(o, now.Add(time.Second))); have != "ended a1" {
		t.Errorf("Have %q", have)
	}
}

func TestRevisionsInUseCountButStay(t *testing.T) {
	o := newObserved(t, "revisionHistoryLimit: 2", "a", "a1:old")
	for _, hash := range []string{"old", "second", "third"} {
		o.older = append(o.older, &revisions.Revision{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{hashLabel: hash}}})
	}
	if have := expired(o); len(have) != 1 || have[0] != o.older[1] {
		t.Error(have)
	}
}
