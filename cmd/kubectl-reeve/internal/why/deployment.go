package why

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/deployment"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

func (q *inquiry) deployment(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	d, err := q.AppsV1().Deployments(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	verdict, err := q.rollout(ctx, d)
	return []Verdict{verdict}, err
}

func (q *inquiry) rollout(ctx context.Context, d *appsv1.Deployment) (Verdict, error) {
	list, err := q.AppsV1().ReplicaSets(d.Namespace).List(ctx, kube.Cached(metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)}))
	if err != nil {
		return Verdict{}, err
	}
	sets := kube.ByName(controlledBy(resource.Pointers(list.Items), d))
	pods, err := q.Pods(ctx, d.Namespace, d.Spec.Selector)
	if err != nil {
		return Verdict{}, err
	}
	e := deployment.Explain(d, sets, kube.Compact(pods), q.now())

	var causes []Cause
	switch {
	case e.Failure != "":
		causes = append(causes, because("ReplicaSetRefused", "%s", e.Failure))
	case e.NextStep != "":
		causes = append(causes, because("StepNotTaken", "the next step is to %s", e.NextStep).from(q.blame(controllers.Deployment)))
	case d.Spec.Paused && !e.Complete:
		causes = append(causes, because("Paused", "its rollout is paused").try("kubectl -n %s rollout resume deployment/%s", d.Namespace, d.Name))
	}
	for _, set := range sets {
		causes = append(causes, q.replicaSet(set, controlledBy(pods, set), e.Complete)...)
	}
	counts := fmt.Sprintf("it wants %s, and has %d up to date and %d available", text.Count(*d.Spec.Replicas, "pod"), e.Status.UpdatedReplicas, e.Status.AvailableReplicas)
	switch {
	case e.Complete && len(causes) == 0:
		return because("RolledOut", "deployment %s is rolled out: %s", nameOf(d), counts).fine(), nil
	case len(causes) == 0 && d.Spec.MinReadySeconds > 0:
		causes = append(causes, because("MinReadySeconds", "a pod counts once it has been ready for %ds", d.Spec.MinReadySeconds))
	case len(causes) == 0:
		causes = append(causes, because("StatusStale", "its pods are ready, and their ReplicaSet does not say so").from(q.blame(controllers.ReplicaSet)))
	}
	if e.TimedOut {
		return because("DeadlineExceeded", "deployment %s has passed its progress deadline: %s", nameOf(d), counts).from(causes...).stuck(), nil
	}
	return because("NotRolledOut", "deployment %s is not rolled out: %s", nameOf(d), counts).from(causes...).stuck(), nil
}

// replicaSet says what keeps one set from its size, and its pods from being ready.
func (q *inquiry) replicaSet(set *appsv1.ReplicaSet, pods []*corev1.Pod, complete bool) []Cause {
	active := where(pods, func(pod *corev1.Pod) bool { return podcache.Compact(pod, nil).Active() })
	causes := ailments(active, q.now())
	if !complete { // a rollout may be waiting for these
		causes = append(causes, ailments(where(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }), q.now())...)
	}
	if len(active) == int(*set.Spec.Replicas) {
		return causes
	}
	size := because("WrongSize", "ReplicaSet %s wants %s and has %d", set.Name, text.Count(*set.Spec.Replicas, "pod"), len(active))
	if i := slices.IndexFunc(set.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }); i >= 0 {
		return append(causes, size.from(because("PodRefused", "%s", set.Status.Conditions[i].Message)))
	}
	return append(causes, size.from(q.blame(controllers.ReplicaSet)))
}

func controlledBy[T metav1.Object](objects []T, owner metav1.Object) []T {
	return where(objects, func(obj T) bool { return metav1.IsControlledBy(obj, owner) })
}
