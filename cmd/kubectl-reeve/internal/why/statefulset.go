package why

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/statefulset"
)

func (q *inquiry) statefulSet(set *appsv1.StatefulSet) (Verdict, error) {
	own, err := q.podsOf(set, set.Spec.Selector)
	if err != nil {
		return Verdict{}, err
	}
	headline := because("NotRolledOut", "statefulset %s is not rolled out", nameOf(set)).of("statefulset", set)
	if set.Status.ObservedGeneration < set.Generation {
		return headline.from(because(reasonStale, "its status does not describe its present spec").
			from(q.complaint(set, statefulSetController, "FailedCreate"))).stuck(), nil
	}
	e := statefulset.Explain(set, q.compact(own), q.now())

	var causes []Cause
	if len(e.Create) > 0 {
		causes = append(causes, q.uncreatedMember(set, e.Create[0]))
	}
	if len(e.Delete) > 0 {
		causes = append(causes, because("StepNotTaken", "the next step is to delete pod %s", text.Few(e.Delete)).
			from(q.complaint(set, statefulSetController, "FailedDelete", statefulset.ReasonPodsLost)))
	}
	for _, pod := range named(own, e.Unavailable...) {
		switch {
		case pod.Name == e.Blocker:
			causes = append(
				causes,
				because(
					"OldRevision",
					"pod %s has an old revision and is not ready, so it holds up the rollout that would replace it",
					nameOf(pod),
				).
					of("pod", pod).
					about(nameOf(pod)).
					try("%s", command("delete", "pod", pod)),
			)
		case isServing(pod):
			causes = append(causes, minReady(set.Spec.MinReadySeconds))
		default:
			causes = append(causes, q.ailment(pod))
		}
	}
	if len(causes) == 0 {
		causes = heldBack(set, e)
	}
	if len(e.Outdated) > 0 && !q.sweeping {
		causes = append(causes, q.revisionChange(set, named(own, e.Outdated[0])[0])...)
	}
	counts := fmt.Sprintf(": it wants %s, and has %d up to date and %d available", text.Count(*set.Spec.Replicas, "pod"),
		int(*set.Spec.Replicas)-e.Missing-len(e.Outdated), len(own)-len(e.Unavailable))
	headline.Message += counts
	return decide(because("RolledOut", "statefulset %s is rolled out%s", nameOf(set), counts), headline, causes), nil
}

// uncreatedMember says why the lowest missing ordinal has no pod.
func (q *inquiry) uncreatedMember(set *appsv1.StatefulSet, wanted statefulset.WantedPod) Cause {
	cause := because("StepNotTaken", "the next step is to create pod %s", wanted.Name)
	if other, err := pods.get(q, set.Namespace, wanted.Name); err != nil {
		return cause.from(unseen("whether its name is free", err))
	} else if other != nil && !metav1.IsControlledBy(other, set) {
		return cause.from(because("NameTaken", "pod %s has its name, and is not the set's", nameOf(other)).of("pod", other).
			try("%s  # if nothing needs it", command("delete", "pod", other)))
	}
	for _, name := range wanted.Claims {
		if claim, err := claims.get(q, set.Namespace, name); err != nil {
			cause = cause.from(unseen("its claim", err))
		} else if claim != nil && claim.DeletionTimestamp != nil {
			return cause.from(q.deletion(FindKind("pvc"), claim))
		}
	}
	return cause.from(q.complaint(set, statefulSetController, "FailedCreate", statefulset.ReasonPodsLost))
}

// heldBack says why a set whose pods are all available has outdated ones.
func heldBack(set *appsv1.StatefulSet, e statefulset.Explanation) []Cause {
	switch {
	case len(e.Outdated) == 0:
		return nil
	case set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return []Cause{onDelete(set, e.Outdated)}
	}
	return []Cause{
		because("Partition", "its partition spares %s", text.Few(e.Partitioned)).about(e.Partitioned...).asMinor().
			try(`%s -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}'`, command("patch", "statefulset", set)),
	}
}

func onDelete(set metav1.Object, outdated []string) Cause {
	return because(
		"OnDelete",
		"its strategy is OnDelete, so these stay as they are until they are deleted: %s",
		text.Few(outdated),
	).about(outdated...).
		asMinor().
		try("%s delete pod %s  # one at a time", kubectlIn(set.GetNamespace()), outdated[len(outdated)-1])
}

// revisionChange names the fields in which a pod's revision differs from the set's template.
func (q *inquiry) revisionChange(set *appsv1.StatefulSet, pod *corev1.Pod) []Cause {
	var trees [2]any
	for i, name := range []string{pod.Labels[appsv1.StatefulSetRevisionLabel], set.Status.UpdateRevision} {
		revision, err := revisions.get(q, set.Namespace, name)
		if err != nil {
			return []Cause{unseen("its revisions", err)}
		} else if revision == nil || json.Unmarshal(revision.Data.Raw, &trees[i]) != nil {
			return nil
		}
	}
	paths := differences("", trees[0], trees[1])
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], ".spec.template.")
	}
	return []Cause{note("Revision", "the new revision differs in %s", text.Few(paths)).about(paths...)}
}

// differences returns the paths at which two JSON values differ.
func differences(path string, a, b any) (paths []string) {
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isMapA && isMapB:
		for _, key := range sets.List(sets.KeySet(mapA).Union(sets.KeySet(mapB))) {
			paths = append(paths, differences(path+"."+key, mapA[key], mapB[key])...)
		}
	case isListA && isListB && len(listA) == len(listB):
		for i := range listA {
			paths = append(paths, differences(fmt.Sprintf("%s[%d]", path, i), listA[i], listB[i])...)
		}
	case !reflect.DeepEqual(a, b):
		paths = []string{path}
	}
	return paths
}
