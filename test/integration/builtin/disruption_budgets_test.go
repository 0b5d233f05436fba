package builtin

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func TestBudgets(t *testing.T) {
	daemon := startDisruption(t, env.URL(), "running")
	for name, test := range map[string]func(*testing.T, budgetSpace){
		"an eviction is granted, refused, and granted after recovery": testEvictions,
		"a relabelled pod leaves one budget and joins another":        testRelabelling,
		"every overlapping budget is kept current":                    testOverlap,
		"scaling an owner shows although no pod changes":              testOwnerScaled,
		"a custom owner is read through its scale, again and again":   testCustomOwner,
		"an owner without a scale stops evictions, and is named":      testOwnerWithoutScale,
		"a kind that arrives later ends the failure unprompted":       testLateKind,
		"an eviction that deletes nothing times out":                  testEvictionTimeout,
		"empty and unmanaged budgets are explained":                   testNotices,
		"a stale DisruptionTarget is cleared, and nothing else":       testStaleTarget,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBudgetSpace(t))
		})
	}
	t.Run("a budget that cannot be computed is not the controller's failure", func(t *testing.T) {
		s := newBudgetSpace(t)
		s.addPods(web, s.addCustom(fixed, "rock", 1), "a")
		s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
		s.await("web", failed)
		env.LetLeaderRun(t)
		harness.Must(t, daemon.CheckState(t.Context(), disruption, "running", ""))
	})
}

func testEvictions(t *testing.T, s budgetSpace) {
	t.Helper()
	owner := s.addStatefulSet("web", 3)
	s.addPods(web, owner, "a", "b", "c")
	s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
	s.await("web", "expected 3, desired 2, healthy 3, allowed 1")

	harness.Must(t, s.evict("a"))
	s.await("web", "expected 3, desired 2, healthy 2, allowed 0")
	if err := s.evict("b"); !apierrors.IsTooManyRequests(err) {
		t.Fatalf("The second eviction gave %v, not 429", err)
	}

	s.removePod("a")
	s.addPods(web, owner, "a")
	s.await("web", "expected 3, desired 2, healthy 3, allowed 1")
	harness.Must(t, s.evict("b"))
}

func testRelabelling(_ *testing.T, s budgetSpace) {
	s.addPods(web, nil, "a", "b")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "1"))
	s.addBudget(objects.MinAvailable(s.Name, "db", objects.Labels{"app": "db"}, "0"))
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")
	s.await("db", "expected 0, desired 0, healthy 0, allowed 0")

	s.Run("", "label", "pod", "a", "app=db", "--overwrite")
	s.await("web", "expected 1, desired 1, healthy 1, allowed 0")
	s.await("db", "expected 1, desired 0, healthy 1, allowed 1")
}

func testOverlap(t *testing.T, s budgetSpace) {
	t.Helper()
	s.addPods(web, nil, "a", "b")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "1"))
	s.addBudget(objects.MinAvailable(s.Name, "all", nil, "1"))
	for _, budget := range []string{"web", "all"} {
		s.await(budget, "expected 2, desired 1, healthy 2, allowed 1")
	}
	s.setReady("a", false)
	for _, budget := range []string{"web", "all"} {
		s.await(budget, "expected 2, desired 1, healthy 1, allowed 0")
	}
	env.AwaitEvent(t, s.Name, "a", corev1.EventTypeWarning, "MultiplePodDisruptionBudgets", "all, web")
}

func testOwnerScaled(t *testing.T, s budgetSpace) {
	t.Helper()
	apps := env.Client.AppsV1()
	deployment := harness.Try(apps.Deployments(s.Name).Create(t.Context(), objects.Deployment(s.Name, "web", 2), metav1.CreateOptions{})).Must(t)
	for _, name := range []string{"old", "new"} {
		set := objects.ReplicaSet(s.Name, name, 7, objects.ControllerRef("apps/v1", "Deployment", deployment))
		set = harness.Try(apps.ReplicaSets(s.Name).Create(t.Context(), set, metav1.CreateOptions{})).Must(t)
		s.addPods(web, new(objects.ControllerRef("apps/v1", "ReplicaSet", set)), name)
	}
	s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")

	s.Run("", "scale", "deployment", "web", "--replicas=5")
	s.await("web", "expected 5, desired 4, healthy 2, allowed 0")

	s.Run("", "delete", "deployment", "web")
	s.await("web", "expected 14, desired 13, healthy 2, allowed 0")
}

func testCustomOwner(_ *testing.T, s budgetSpace) {
	s.addPods(web, s.addCustom(scalable, "flock", 2), "a", "b")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "50%"))
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")

	s.Run("", "scale", "herd", "flock", "--replicas=7")
	s.await("web", "expected 7, desired 4, healthy 2, allowed 0")
}

func testOwnerWithoutScale(t *testing.T, s budgetSpace) {
	t.Helper()
	s.addPods(web, s.addStatefulSet("web", 2), "a", "b")
	s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")

	s.addPods(web, s.addCustom(fixed, "rock", 1), "x", "y")
	s.await("web", failed)
	if status := s.budget("web").Status; status.ExpectedPods != 2 || status.DesiredHealthy != 1 {
		t.Errorf("The last good numbers were not kept: %+v", status)
	}
	if err := s.evict("a"); !apierrors.IsTooManyRequests(err) {
		t.Fatalf("The eviction gave %v, not 429", err)
	}
	env.AwaitEvent(t, s.Name, "web", corev1.EventTypeWarning, "CalculateExpectedPodCountFailed",
		`pod "x" is controlled by Statue "rock": statues.test.reeve.dev has no scale subresource`)

	s.removePod("x")
	harness.Eventually(t, func(context.Context) error {
		if message := s.budget("web").Status.Conditions[0].Message; !strings.Contains(message, `pod "y"`) {
			return fmt.Errorf("the message is still %q", message)
		}
		return nil
	})
	s.removePod("y")
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")
}

func testLateKind(t *testing.T, s budgetSpace) {
	t.Helper()
	late := objects.Custom{Kind: "Latecomer"}
	harness.InstallCRDs(t, env.Cluster, late.CRD())
	s.addPods(web, s.addCustom(late, "flock", 2), "a", "b")
	s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
	s.await("web", failed)

	late.Scalable = true
	harness.InstallCRDs(t, env.Cluster, late.CRD())
	s.await("web", "expected 2, desired 1, healthy 2, allowed 1")
}

func testEvictionTimeout(t *testing.T, s budgetSpace) {
	t.Helper()
	s.addPods(web, nil, "a", "b", "c")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "1"))
	s.await("web", "expected 3, desired 1, healthy 3, allowed 2")

	now := time.Now().UTC()
	harness.Must(t, patchBudgetStatus(t.Context(), env.Client, s.Name, "web", fmt.Sprintf(`{"disruptedPods":{"a":%q,"b":%q,"gone":%[2]q}}`,
		now.Add(-2*time.Minute+5*time.Second).Format(time.RFC3339), now.Format(time.RFC3339))))
	s.await("web", "expected 3, desired 1, healthy 2, allowed 1, evicting [b]")
	if took := time.Since(now); took < 4*time.Second {
		t.Errorf("The eviction of a was dropped after %s, before its time", took)
	}
	env.AwaitEvent(t, s.Name, "a", corev1.EventTypeWarning, "NotDeleted", "Budget web")
}

func testNotices(t *testing.T, s budgetSpace) {
	t.Helper()
	s.addBudget(objects.MaxUnavailable(s.Name, "web", web, "1"))
	env.AwaitEvent(t, s.Name, "web", corev1.EventTypeNormal, "NoPods", "")
	s.addPods(web, nil, "bare")
	env.AwaitEvent(t, s.Name, "web", corev1.EventTypeWarning, "UnmanagedPods", "bare")
	s.await("web", "expected 0, desired 0, healthy 1, allowed 0")
}

func testStaleTarget(t *testing.T, s budgetSpace) {
	t.Helper()
	mark := func(pod, reason string, age time.Duration) {
		s.addPods(nil, nil, pod)
		patch := fmt.Appendf(nil, `{"status":{"podIP":"10.0.0.1","conditions":[{"type":"DisruptionTarget","status":"True","reason":%q,"message":"soon","lastTransitionTime":%q}]}}`,
			reason, time.Now().Add(-age).UTC().Format(time.RFC3339))
		harness.Try(env.Client.CoreV1().Pods(s.Name).Patch(t.Context(), pod, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")).Must(t)
	}
	conditions := func(pod string) map[corev1.PodConditionType]corev1.PodCondition {
		byType := map[corev1.PodConditionType]corev1.PodCondition{}
		for _, condition := range s.pod(pod).Status.Conditions {
			byType[condition.Type] = condition
		}
		return byType
	}
	mark("fresh", "PreemptionByScheduler", 0)
	mark("kubelets", "TerminationByKubelet", time.Hour)
	mark("stale", "PreemptionByScheduler", 2*time.Minute-3*time.Second)

	harness.Eventually(t, func(context.Context) error {
		if target := conditions("stale")[corev1.DisruptionTarget]; target.Status != corev1.ConditionFalse {
			return fmt.Errorf("the condition is still %+v", target)
		}
		return nil
	})
	cleared := conditions("stale")
	if target := cleared[corev1.DisruptionTarget]; target.Reason != "" || target.Message != "" || target.ObservedGeneration != 1 || time.Since(target.LastTransitionTime.Time) > time.Minute {
		t.Errorf("The cleared condition is %+v", target)
	}
	if status := s.pod("stale").Status; status.PodIP != "10.0.0.1" || cleared[corev1.PodReady].Status != corev1.ConditionTrue {
		t.Errorf("The rest of the status was not kept: %+v", status)
	}
	for _, pod := range []string{"fresh", "kubelets"} {
		if target := conditions(pod)[corev1.DisruptionTarget]; target.Status != corev1.ConditionTrue {
			t.Errorf("The condition of %s became %+v", pod, target)
		}
	}
}

// A status that admission refuses must stop evictions, and come back unprompted.
func TestRefusedStatusFailsSafe(t *testing.T) {
	s := newBudgetSpace(t)
	daemon := startDisruption(t, env.URL(), "running")
	s.addPods(web, nil, "a", "b", "c")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "1"))
	s.await("web", "expected 3, desired 1, healthy 3, allowed 2")

	t.Run("while refused", func(t *testing.T) {
		env.Apply(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: never-two}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [policy], apiVersions: [v1], operations: [UPDATE], resources: [poddisruptionbudgets/status]}]
  validations: [{expression: "request.namespace != '`+s.Name+`' || object.status.currentHealthy != 2", message: two is not liked}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: never-two}
spec: {policyName: never-two, validationActions: [Deny]}
`)
		harness.Eventually(t, func(ctx context.Context) error {
			if out, err := env.Kubectl(ctx, "", "-n", s.Name, "patch", "pdb", "web", "--subresource=status", "--dry-run=server", "-p", `{"status":{"currentHealthy":2}}`); err == nil {
				return fmt.Errorf("the policy does not hold yet: %s", out)
			}
			return nil
		})
		s.setReady("a", false)
		s.await("web", failed)
		daemon.AwaitState(t, disruption, "failing", "two is not liked")
	})
	s.await("web", "expected 3, desired 1, healthy 2, allowed 1")
	daemon.AwaitState(t, disruption, "running", "")
}

// With --use-service-account-credentials the daemon's own identity writes nothing.
func TestBudgetsAreWrittenAsTheirOwnAccount(t *testing.T) {
	s, mark := newBudgetSpace(t), env.Mark(t)
	startDisruption(t, env.URL(), "running")
	s.addBudget(objects.MinAvailable(s.Name, "web", web, "1"))
	env.AwaitEvent(t, s.Name, "web", corev1.EventTypeNormal, "NoPods", "")

	writes := env.WritesSince(t, mark, s.Name)
	if len(writes) == 0 {
		t.Fatal("The audit log shows no write")
	}
	for _, write := range writes {
		if write.User != "system:serviceaccount:kube-system:disruption-controller" || !strings.HasSuffix(write.UserAgent, " "+disruption) {
			t.Errorf("%s, with user agent %q", write, write.UserAgent)
		}
	}
	for _, action := range []authorizationv1.ResourceAttributes{
		{Verb: "update", Group: "policy", Resource: "poddisruptionbudgets", Subresource: "status"},
		{Verb: "create", Resource: "serviceaccounts", Subresource: "token", Namespace: metav1.NamespaceSystem, Name: "route-controller"},
	} {
		if harness.Try(env.Allowed(t.Context(), "reeve-controller-manager", action)).Must(t) {
			t.Errorf("The daemon may %+v", action)
		}
	}
}
