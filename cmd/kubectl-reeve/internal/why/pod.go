package why

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

func (q *inquiry) pod(pod *corev1.Pod) ([]Verdict, error) {
	verdict := because("Ready", "pod %s is ready", nameOf(pod)).fine()
	switch {
	case q.sweeping && isFinished(pod) && pod.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(pod) != nil:
		return nil, nil // its owner knows whether that matters
	case !isServing(pod):
		verdict = Verdict{
			Stuck: pod.Status.Phase != corev1.PodSucceeded || pod.DeletionTimestamp != nil,
			Cause: q.ailment(pod),
		}
	default:
		// Few who own a pod may read Nodes, and the node lifecycle controller would soon mark it unready.
		if node, _ := nodes.get(q, "", pod.Spec.NodeName); node != nil {
			verdict = decide(
				verdict.Cause,
				because("StatusStale", "pod %s was ready when it was last heard of", nameOf(pod)),
				q.silence(node),
			)
		}
	}
	if pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil {
		return []Verdict{verdict}, nil
	}
	port, err := q.port(pod)
	if err != nil {
		cause := unseen("the MidoNet port of pod "+nameOf(pod), err)
		cause.Reason = "PortUnseen"
		port = []Verdict{cause.fine()}
	}
	return append([]Verdict{verdict}, port...), nil
}

// ailment follows a pod that is not serving to what it waits for.
func (q *inquiry) ailment(pod *corev1.Pod) Cause {
	cause := symptom(pod, q.now()).of("pod", pod)
	return q.once(memoKey{"pod", keyOf(pod)}, cause, func() Cause {
		var causes []Cause
		switch {
		case pod.DeletionTimestamp != nil && awaitsKubelet(pod):
			causes = q.nodeFault(pod)
		case pod.DeletionTimestamp != nil:
			causes = q.finalizers(FindKind("pod"), pod)
		case isFinished(pod):
			causes = q.containerFaults(pod)
		case pod.Spec.NodeName == "":
			causes = q.unscheduled(pod)
		default:
			causes = q.unstarted(pod)
		}
		if anyHolds(causes) {
			cause.Try = ""
		}
		return cause.from(causes...)
	})
}

// ailments is ailment for each pod that is not serving.
func (q *inquiry) ailments(pods []*corev1.Pod) (causes []Cause) {
	for _, pod := range pods {
		if !isServing(pod) {
			causes = append(causes, q.ailment(pod))
		}
	}
	return causes
}

// unstarted takes the first answer, in the order of the kubelet's work.
func (q *inquiry) unstarted(pod *corev1.Pod) (causes []Cause) {
	for _, step := range []func(*corev1.Pod) []Cause{q.nodeFault, q.containerFaults, q.setUpFaults, readinessGates} {
		if causes = append(causes, step(pod)...); anyHolds(causes) {
			break
		}
	}
	return causes
}

// nodeFault says that a pod's Node is gone or silent. Whatever its status says is then old.
func (q *inquiry) nodeFault(pod *corev1.Pod) []Cause {
	switch node, err := nodes.get(q, "", pod.Spec.NodeName); {
	case err != nil:
		return []Cause{unseen("its Node", err)}
	case node == nil:
		return []Cause{
			because(
				"NodeMissing",
				"node/%s does not exist, so the pod is to be deleted",
				pod.Spec.NodeName,
			).from(q.blame(controllers.PodGC)),
		}
	default:
		return q.silence(node)
	}
}

// setUpFaults is for a pod none of whose containers has been created.
func (q *inquiry) setUpFaults(pod *corev1.Pod) []Cause {
	if slices.ContainsFunc(
		statusesOf(pod),
		func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil || c.RestartCount > 0 },
	) {
		return nil
	}
	causes := slices.Concat(q.claimFaults(pod), q.deviceFaults(pod))
	if anyHolds(causes) {
		return causes
	}
	event, err := q.lastWarning(
		pod,
		"FailedMount",
		"FailedMapVolume",
		"FailedCreatePodSandBox",
		"NetworkNotReady",
		"FailedPrepareDynamicResources",
	)
	switch node, _ := nodes.get(q, "", pod.Spec.NodeName); { // nodeFault has reported any error
	case err != nil:
		return append(causes, unseen("its events", err))
	case event != nil && event.Reason == "FailedMount" && missingInput(pod, event.Message) != nil:
		return append(causes, missingInput(pod, event.Message)...)
	case node != nil && !pod.Spec.HostNetwork && anyHolds(q.noPodCIDR(node)):
		return append(causes, q.noPodCIDR(node)...)
	case event != nil:
		return append(
			causes,
			because(event.Reason, "the kubelet said %s ago: %s", text.Span(lastSeen(event), q.now()), event.Message).
				titled("the kubelet on %s cannot set up %s (%s)", pod.Spec.NodeName, workloadOf(pod), event.Reason),
		)
	}
	return causes
}

func readinessGates(pod *corev1.Pod) (causes []Cause) {
	for _, gate := range pod.Spec.ReadinessGates {
		if c := podCondition(
			pod,
			gate.ConditionType,
		); c.Status != corev1.ConditionTrue &&
			pod.Status.Phase == corev1.PodRunning {
			causes = append(causes, because(
				"ReadinessGate",
				"its readiness gate %s is not open (%s)",
				gate.ConditionType,
				cmp.Or(
					detail(c.Reason, c.Message),
					"nothing has set that condition",
				),
			).titled("nothing opens readiness gate %s", gate.ConditionType))
		}
	}
	return causes
}

// owner is the object whose spec a person edits to change a pod.
type owner struct{ kind, namespace, name string }

// workloadOf reads nothing: a Deployment's ReplicaSets and pods have its name, and then their template's hash.
func workloadOf(obj metav1.Object) owner {
	w := owner{"pod", obj.GetNamespace(), obj.GetName()}
	switch obj.(type) {
	case *appsv1.ReplicaSet:
		w.kind = "replicaset"
	case *corev1.ReplicationController:
		w.kind = "replicationcontroller"
	case *appsv1.StatefulSet:
		w.kind = "statefulset"
	case *appsv1.DaemonSet:
		w.kind = "daemonset"
	case *batchv1.Job:
		w.kind = "job"
	case *batchv1.CronJob:
		w.kind = "cronjob"
	default:
		if ref := metav1.GetControllerOfNoCopy(
			obj,
		); ref != nil && slices.Contains([]string{"apps/v1", "batch/v1", "v1"}, ref.APIVersion) &&
			ref.Kind != "Node" {
			w.kind, w.name = strings.ToLower(ref.Kind), ref.Name
		}
	}
	if name, hashed := strings.CutSuffix(
		w.name,
		"-"+obj.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey],
	); hashed &&
		w.kind == "replicaset" {
		w.kind, w.name = "deployment", name
	}
	return w
}

func (w owner) String() string { return w.kind + " " + w.namespace + "/" + w.name }

func (w owner) scales() bool {
	return slices.Contains([]string{"deployment", "statefulset", "replicaset", "replicationcontroller"}, w.kind)
}

// command changes a workload. A bare pod's spec and a Job's template cannot be changed, so it only shows those.
func (w owner) command(verb, arguments string) string {
	target := &metav1.ObjectMeta{Namespace: w.namespace, Name: w.name}
	if w.kind == "job" || w.kind == "pod" && verb != "set image" {
		return command("get", w.kind, target) + " -o yaml  # it cannot be edited: make it anew"
	}
	return strings.TrimSpace(command(verb, w.kind, target) + " " + arguments)
}
