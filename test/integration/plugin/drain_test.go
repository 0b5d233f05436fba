package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const selector = "selector: {matchLabels: {app: web}}"

// addPod makes a pod of the app. Its state is ready, unready or pending.
func addPod(s harness.Space, name, node, state string, owners ...metav1.OwnerReference) {
	s.T.Helper()
	pod := objects.Pod(s.Name, name, objects.Labels{"app": "web"}, owners...)
	pod.Spec.NodeName = node
	if strings.HasPrefix(name, "scratch") {
		pod.Spec.Volumes = []corev1.Volume{
			{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		}
	}
	harness.Try(s.Client.CoreV1().Pods(s.Name).Create(s.T.Context(), pod, metav1.CreateOptions{})).Must(s.T)
	setState(s, name, state)
}

func setState(s harness.Space, pod, state string) {
	s.T.Helper()
	switch state {
	case "ready":
		s.Patch(
			"Pod/"+pod,
			`status: {phase: Running, podIP: 10.244.0.9, podIPs: [{ip: 10.244.0.9}], conditions: [{type: Ready, status: "True"}], containerStatuses: null}`,
			"status",
		)
	case "unready":
		s.Patch(
			"Pod/"+pod,
			fmt.Sprintf(`status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: %q}],
  containerStatuses: [{name: app, image: app, state: {waiting: {reason: ImagePullBackOff}}}]}`, time.Now().Add(-12*time.Minute-time.Second).UTC().Format(time.RFC3339)),
			"status",
		)
	}
}

// forgetBudgets keeps them out of later tests' findings.
func forgetBudgets(s harness.Space) {
	harness.Must(
		s.T,
		s.Resource("PodDisruptionBudget").
			DeleteCollection(context.WithoutCancel(s.T.Context()), metav1.DeleteOptions{}, metav1.ListOptions{}),
	)
}

// drainCase is an app of which "here" is on the Node, and "there" elsewhere.
type drainCase struct {
	budgets     []string
	owner       string
	replicas    int32
	here, there string
	// refused is whether the API server refuses some pod, and so whether the comparison shows anything.
	refused bool
	code    int
	want    []string
}

var drainCases = map[string]drainCase{
	"room to spare": {
		budgets: []string{"minAvailable: 1"},
		here:    "ready",
		there:   "ready",
		want:    []string{"can drain: it has 1 pod to evict"},
	},
	"an unready peer": {
		budgets: []string{"minAvailable: 3"},
		here:    "ready",
		there:   "ready ready unready",
		refused: true,
		code:    trouble,
		want: []string{
			"node/NS cannot drain: pod NS/web-1 is under budget NS/web, which needs 3 healthy pods and has 3; pod NS/web-4 has been unready for 12m (ImagePullBackOff)",
			"!every pod healthy",
		},
	},
	"unready, and the budget is met": {
		budgets: []string{"minAvailable: 1"},
		here:    "unready",
		there:   "ready",
		want:    []string{"can drain"},
	},
	"unready, and the budget is broken": {
		budgets: []string{"minAvailable: 2"},
		here:    "unready pending",
		there:   "ready",
		refused: true,
		code:    trouble,
		want:    []string{"pod NS/web-1 is under"},
	},
	"unready, and always allowed": {
		budgets: []string{"minAvailable: 2, unhealthyPodEvictionPolicy: AlwaysAllow"},
		here:    "unready",
		there:   "ready",
		want:    []string{"can drain"},
	},
	"no room by design": {
		budgets: []string{"maxUnavailable: 0"},
		here:    "ready ready",
		refused: true,
		code:    trouble,
		want: []string{
			"pods NS/web-1 and NS/web-2 are under",
			"even with every pod healthy: maxUnavailable is 0, of 2 pods",
			"patch pdb web",
		},
	},
	"pods that were never made": {
		budgets:  []string{"maxUnavailable: 1"},
		replicas: 3,
		here:     "ready",
		there:    "ready",
		refused:  true,
		code:     trouble,
		want:     []string{"ask for 3, and the budget finds only 2"},
	},
	"a part of an owner's pods": {
		budgets:  []string{"minAvailable: 1"},
		replicas: 3,
		here:     "ready",
		refused:  true,
		code:     trouble,
		want:     []string{"minAvailable is 1, of 1 pod", "!ask for"},
	},
	"two budgets": {
		budgets: []string{"minAvailable: 0", "maxUnavailable: 5"},
		here:    "ready pending",
		refused: true,
		code:    trouble,
		want: []string{
			"pod NS/web-1 is under budgets NS/web and NS/web-too"},
	},
	"an owner with no scale": {
		budgets: []string{"maxUnavailable: 1"},
		owner:   "batch/v1 Job",
		here:    "ready ready",
		refused: true,
		code:    trouble,
		want: []string{
			`cannot be computed; pod "web-1" is controlled by Job "web": jobs.batch cannot be scaled`},
	},
	"bare pods under a ratio": {
		budgets: []string{"maxUnavailable: 1"},
		owner:   "none",
		here:    "ready",
		refused: true,
		code:    trouble,
		want:    []string{"expects no pods", "pod NS/web-1 has no controller"},
	},
}

type answer struct {
	Stuck    bool
	Verdicts []struct {
		Causes []struct {
			Reason  string
			Objects []string
		}
	}
}

// TestDrain runs under the real kube-controller-manager, with no Reeve at all.
func TestDrain(t *testing.T) {
	stock := harness.Try(env.StartStock("--controllers=disruption", "--leader-elect=false", "--kube-api-qps=500")).Must(t)
	t.Cleanup(stock.Kill)
	tests := map[string]func(harness.Space){"kubectl's own objections": testDrainObjections}
	for name, test := range drainCases {
		tests[name] = test.run
	}
	env.InSpaces(t, tests)
}

func (c drainCase) run(s harness.Space) {
	createNode(s, s.Name)
	s.T.Cleanup(func() { forgetBudgets(s) })
	here, all := strings.Fields(c.here), strings.Fields(c.here+" "+c.there)
	var owners []metav1.OwnerReference
	if apiVersion, kind, custom := strings.Cut(c.owner, " "); custom {
		owners = append(owners, objects.ControllerRef(apiVersion, kind, &metav1.ObjectMeta{Name: "web", UID: "1"}))
	} else if c.owner == "" {
		set := objects.StatefulSet(s.Name, "web", max(c.replicas, int32(len(all))))
		owners = append(
			owners,
			objects.ControllerRef(
				"apps/v1",
				"StatefulSet",
				harness.Try(s.Client.AppsV1().StatefulSets(s.Name).Create(s.T.Context(), set, metav1.CreateOptions{})).Must(s.T),
			),
		)
	}
	for i, state := range all {
		addPod(s, fmt.Sprint("web-", i+1), map[bool]string{true: s.Name, false: "elsewhere"}[i < len(here)], state, owners...)
	}
	for i, spec := range c.budgets {
		name := "PodDisruptionBudget/" + []string{"web", "web-too"}[i]
		s.Create(name, "spec: {"+spec+", "+selector+"}")
		s.Await(name, "{.status.conditions[0].type}", policyv1.DisruptionAllowedCondition)
	}
	why(s, "node/"+s.Name, c.code, c.want...)

	harness.Eventually(s.T, func(ctx context.Context) error {
		var refused, blamed []string
		for i := range here {
			name := fmt.Sprint("web-", i+1)
			eviction := &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Name: name},
				DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
			}
			if s.Client.CoreV1().
				RESTClient().
				Post().
				Namespace(s.Name).
				Resource("pods").
				Name(name).
				SubResource("eviction").
				MaxRetries(0).
				Body(eviction).
				Do(ctx).
				Error() !=
				nil {
				refused = append(refused, s.Name+"/"+name)
			}
		}
		for _, cause := range decode[answer](s.T, reeve(s.T, "why -o json no/"+s.Name)).Verdicts[0].Causes {
			if cause.Reason != "BarePod" {
				blamed = append(blamed, cause.Objects...)
			}
		}
		if !slices.Equal(refused, blamed) || c.refused != (len(refused) > 0) {
			return fmt.Errorf("the API server refuses %q, and why names %q", refused, blamed)
		}
		return nil
	})
}

func testDrainObjections(s harness.Space) {
	createNode(s, s.Name)
	addPod(s, "bare", s.Name, "ready")
	addPod(
		s,
		"scratch",
		s.Name,
		"ready",
		objects.ControllerRef("batch/v1", "Job", &metav1.ObjectMeta{Name: "job", UID: "1"}),
	)
	addPod(s, "done", s.Name, "")
	s.Patch("Pod/done", "status: {phase: Succeeded}", "status")
	why(s, "nodes "+s.Name, trouble, "pod NS/bare has no controller", "pod NS/scratch has local storage", "!NS/done")
	drain := []string{"drain", s.Name, "--ignore-daemonsets", "--dry-run=server"}
	run(s.T, s.Programs+"/kubectl", drain...).want(s.T, 1, s.Name+"/bare", s.Name+"/scratch", "!"+s.Name+"/done")
	run(s.T, s.Programs+"/kubectl", append(drain, "--force", "--delete-emptydir-data")...).want(s.T, 0)

	s.Patch("Pod/scratch", "metadata: {finalizers: [example.com/hold]}")
	harness.Must(s.T, s.Client.CoreV1().Pods(s.Name).Delete(s.T.Context(), "scratch", *metav1.NewDeleteOptions(0)))
	why(s, "node/"+s.Name, trouble, "ago; it waits for finalizer example.com/hold")
}
