package why

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// unscheduled looks behind the scheduler's words, which the pod's own link has.
func (q *inquiry) unscheduled(pod *corev1.Pod) []Cause {
	if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
		return []Cause{
			because("SchedulingGate", "nothing has lifted scheduling gate %s", gates[0].Name).shared().
				try(`%s --type=json -p '[{"op":"remove","path":"/spec/schedulingGates/0"}]'  # only if its controller is gone`, command("patch", "pod", pod)),
		}
	}
	causes := slices.Concat(q.claimFaults(pod), q.deviceFaults(pod))
	switch scheduled := podCondition(pod, corev1.PodScheduled); {
	case anyHolds(causes):
		return causes
	case scheduled.Status != "":
		return append(causes, q.placement(pod, scheduled.Message)...)
	case pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
		return append(causes, because("SchedulerAbsent", "scheduler %s does not answer", pod.Spec.SchedulerName).shared().
			try("%s", workloadOf(pod).command("patch", `-p '{"spec":{"template":{"spec":{"schedulerName":null}}}}'  # if there is no such scheduler`)),
		)
	}
	return causes
}

var insufficient = regexp.MustCompile(`Insufficient (cpu|memory)\b`)

// placement finds what rules out all Nodes, if one thing does.
func (q *inquiry) placement(pod *corev1.Pod, message string) []Cause {
	all, err := nodes.in(q, "")
	if err != nil {
		return []Cause{unseen("the Nodes", err)}
	}
	// Pods of one owner are alike, but for the Node that a DaemonSet's are for.
	key := memoKey{"placement", keyOf(pod)}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && ref.Kind == "ReplicaSet" {
		key.ObjectName = cache.NewObjectName(string(ref.UID), message)
	}
	return q.once(key, Cause{}, func() Cause { return Cause{Causes: q.ruledOut(pod, all, message)} }).Causes
}

func (q *inquiry) ruledOut(pod *corev1.Pod, all []*corev1.Node, message string) []Cause {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	selected := where(all, func(node *corev1.Node) bool {
		matches, _ := affinity.Match(node) // a term that cannot be parsed matches nothing
		return matches
	})
	if len(selected) == 0 && len(all) > 0 {
		return unselected(pod.Spec.NodeSelector, all)
	}
	var taints []Cause
	for _, node := range selected {
		taint, tainted := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, taintsOf(node), pod.Spec.Tolerations,
			func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
		if tainted {
			taints = append(taints, q.tainted(node, taint))
		}
	}
	if len(taints) == len(selected) {
		return taints
	}
	m := insufficient.FindStringSubmatch(message)
	if m == nil {
		return nil
	}
	w, request := workloadOf(
		pod,
	), resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceName(m[1])]
	return []Cause{
		because("Insufficient", "no Node that would do has the %s %s that a pod of %s requests", &request, m[1], w).
			titled("the Nodes have too little %s left", m[1]).
			try("%s", q.change(w, "set resources", "--requests="+m[1]+"=SIZE  # or add a Node")),
	}
}

// unselected names the labels of a nodeSelector that no Node has together.
func unselected(selector labels.Set, all []*corev1.Node) []Cause {
	if slices.ContainsFunc(
		all,
		func(node *corev1.Node) bool { return selector.AsSelector().Matches(labels.Set(node.Labels)) },
	) {
		return nil
	}
	return []Cause{because("NoSuchNode", "no Node has the labels %s", selector).shared().
		try("kubectl label node NODE --overwrite %s", text.Words(strings.Split(selector.String(), ",")))}
}

// taintsOf counts a cordon as the scheduler does, whether or not it has its taint yet.
func taintsOf(node *corev1.Node) []corev1.Taint {
	if node.Spec.Unschedulable {
		return append(
			[]corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}},
			node.Spec.Taints...)
	}
	return node.Spec.Taints
}

func (q *inquiry) tainted(node *corev1.Node, taint corev1.Taint) Cause {
	if taint.Key == corev1.TaintNodeUnschedulable {
		return because("Cordoned", "node/%s is cordoned", node.Name).shared().try("kubectl uncordon %s", node.Name)
	} else if faults := q.health(node); anyHolds(faults) {
		return faults[0]
	}
	cause := because("Tainted", "node/%s has the taint %s, which the pod does not tolerate", node.Name, taint.ToString()).
		titled("pods do not tolerate the taint %s", taint.ToString())
	if strings.HasPrefix(taint.Key, "node.kubernetes.io/") { // it stands for a condition, and would come back
		return cause.try("kubectl describe node %s", node.Name)
	}
	return cause.try(
		"kubectl taint node %s %s  # or give the pod a toleration",
		node.Name,
		text.Word(taint.ToString()+"-"),
	)
}
