package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	// guarded is the app that is evicted from all the time, under a budget.
	guarded                    = "guarded"
	guardedSize, guardedAtMost = 5, 2
	finishedPodsKept           = 2
	// These change size. The others do not, and lose pods instead.
	rolling, plant, burst = "rolling", "plant", "burst"
	largestBurst          = 12
)

func podTemplate(app, pool string) string {
	return fmt.Sprintf("{metadata: {labels: {app: %s}}, spec: {nodeSelector: {pool: %s}, containers: [{name: app, image: v0}]}}", app, pool)
}

func (w *world) createWorkloads() {
	workload := func(kind, app, pool string, replicas int) {
		selector := "{matchLabels: {app: " + app + "}}"
		if kind == "ReplicationController" {
			selector = "{app: " + app + "}"
		}
		w.Create(kind+"/"+app, fmt.Sprintf("spec: {replicas: %d, selector: %s, template: %s}", replicas, selector, podTemplate(app, pool)))
		w.Create("Service/"+app, "spec: {selector: {app: "+app+"}, ports: [{port: 80}]}")
	}
	workload("ReplicaSet", guarded, steady, guardedSize)
	workload("ReplicationController", spot, spot, 1)
	workload("ReplicaSet", repaired, repaired, 4)
	workload("ReplicaSet", burst, steady, w.burstSize)
	workload("Deployment", rolling, steady, 3)
	w.Patch("Deployment/"+rolling, "spec: {revisionHistoryLimit: 1}")
	w.Create("PodDisruptionBudget/"+guarded, fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, maxUnavailable: %d}", guarded, guardedAtMost))
	// These make no pods, since the oracle does not know their bounds.
	w.Create("StatefulSet/empty", "spec: {replicas: 0, selector: {matchLabels: {app: empty}}, template: "+podTemplate("empty", steady)+"}")
	w.Create("DaemonSet/nowhere", "spec: {selector: {matchLabels: {app: nowhere}}, template: "+podTemplate("nowhere", "none")+"}")
	w.Create("HorizontalPodAutoscaler/empty", "spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: empty}}")
	w.Create("CronJob/often", "spec: {schedule: '@every 10s', jobTemplate: {spec: {completions: 0, ttlSecondsAfterFinished: 0, "+
		"template: {spec: {restartPolicy: Never, containers: [{name: app, image: v0}]}}}}}")
	w.Create("ResourceQuota/secrets", "spec: {hard: {secrets: 1000}}")
	w.createStorage()
	w.Create("Plant/"+plant, "spec: {image: v0, host: plant.example.com}")
	w.Create("NodeRepairPolicy/"+repaired, fmt.Sprintf(`spec: {nodeSelector: {matchLabels: {pool: %[1]s}}, provider: {aws: {groups: [%[1]s]}},
		unhealthyConditions: [{type: %[2]s, status: "True", for: 1s}, {type: Ready, status: Unknown, for: 1s}],
		healthyFor: 1s, startupGrace: 0s, maxPerHour: 1000, stormGuard: {maxUnhealthy: 3, zonePercent: 100, cooldown: 1s},
		drain: {unreachableTimeout: 1s}, backoff: {initial: 1s, stableAfter: 1s, maxFailures: 100}}`, repaired, deadlock))
}

// keepBusy changes something for each controller in turn. A change that fails is a history too.
func (w *world) keepBusy(ctx context.Context, random *rand.Rand) {
	patch := func(ctx context.Context, kind, name, format string, args ...any) {
		_, _ = w.Resource(kind).Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{})
	}
	// replace makes one more object of a kind, and deletes all but the last two.
	replace := func(ctx context.Context, kind, fields string) {
		name := fmt.Sprint("passing-", w.serial)
		_ = w.TryCreate(kind+"/"+name, fields)
		if list, err := w.Resource(kind).List(ctx, metav1.ListOptions{LabelSelector: "passing"}); err == nil && len(list.Items) > 2 {
			for _, item := range list.Items[:len(list.Items)-2] {
				_ = w.Resource(kind).Delete(ctx, item.GetName(), metav1.DeleteOptions{})
			}
		}
	}
	changes := []func(context.Context){
		func(ctx context.Context) {
			patch(ctx, "Deployment", rolling, `{"spec":{"replicas":%d}}`, 1+random.IntN(5))
		},
		func(ctx context.Context) {
			patch(ctx, "Deployment", rolling, `{"spec":{"template":{"metadata":{"annotations":{"rolled":"%d"}}}}}`, random.IntN(3))
		},
		func(ctx context.Context) { patch(ctx, "Plant", plant, `{"spec":{"image":"v%d"}}`, random.IntN(3)) },
		func(ctx context.Context) {
			patch(ctx, "Node", spot, `{"spec":{"taints":[{"key":"reclaimed","effect":"NoExecute"}]}}`)
		},
		func(ctx context.Context) { // a busy leader could miss every taint, so the first stays until it has worked
			evictions, err := w.Client.CoreV1().Events(w.Name).List(ctx, metav1.ListOptions{FieldSelector: "reason=TaintManagerEviction"})
			if err == nil && len(evictions.Items) > 0 {
				patch(ctx, "Node", spot, `{"spec":{"taints":null}}`)
			}
		},
		func(ctx context.Context) { replace(ctx, "Namespace", "metadata: {labels: {passing: 'yes'}}") },
		func(ctx context.Context) {
			replace(ctx, "GameServer", `{metadata: {labels: {passing: 'yes'}, annotations: {octops.io/gameserver-ingress-mode: domain,
				octops.io/gameserver-ingress-domain: example.com, octops.io/ingress-class-name: any}},
				spec: {ports: [{name: game, containerPort: 8088}]}, status: {state: Scheduled, ports: [{name: game, port: 7101}]}}`)
		},
		w.finishAPod,
		func(context.Context) { w.machines.breakOne(random.IntN(2) == 0) },
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		w.serial++
		changes[w.serial%len(changes)](ctx)
	}, 600*time.Millisecond)
}

func (w *world) finishAPod(ctx context.Context) {
	pod := objects.Pod(w.Name, fmt.Sprint("job-", w.serial), nil)
	pod.Spec.NodeName = steady
	pods := w.Client.CoreV1().Pods(w.Name)
	if _, err := pods.Create(ctx, pod, metav1.CreateOptions{}); err == nil {
		_, _ = pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`), metav1.PatchOptions{}, "status")
	}
}

// keepEvicting asks for every guarded pod at once, so that only the budget stands in the way.
func (w *world) keepEvicting(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// An eviction that is cut off would hold a place in the budget for two minutes.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), harness.Timeout)
		defer cancel()
		list, err := w.Client.CoreV1().Pods(w.Name).List(ctx, metav1.ListOptions{LabelSelector: "app=" + guarded})
		if err != nil {
			return
		}
		for _, pod := range list.Items {
			if serving(&pod) {
				_ = objects.Evict(ctx, w.Client, &pod)
			}
		}
	}, time.Second)
}

func active(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

func serving(pod *corev1.Pod) bool {
	return active(pod) && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
