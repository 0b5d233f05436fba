package why

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/midonet/converter"
)

func (q *inquiry) pod(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	pod, err := q.CoreV1().Pods(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	verdicts := []Verdict{because("Ready", "pod %s is ready", key).fine()}
	if !isServing(pod) {
		verdicts[0] = Verdict{Stuck: pod.Status.Phase != corev1.PodSucceeded, Cause: ailment(pod, q.now())}
	}
	port, err := q.port(ctx, pod)
	if apierrors.IsForbidden(err) {
		// Few who own a pod may read Translations.
		port, err = []Verdict{because("PortUnseen", "the MidoNet port of pod %s cannot be seen: %s", key, kube.Describe(err)).fine()}, nil
	}
	return append(verdicts, port...), err
}

func (q *inquiry) translation(ctx context.Context, key cache.ObjectName) (*midonetv1.Translation, error) {
	return kube.Optional(kube.Get[midonetv1.Translation](ctx, q.Cluster, midonetv1.Resource, key))
}

// port says nothing in a cluster that has no MidoNet network, or of a pod that needs no port.
func (q *inquiry) port(ctx context.Context, pod *corev1.Pod) ([]Verdict, error) {
	if served, err := q.Serves(ctx, midonetv1.Resource); !served || pod.Spec.NodeName == "" {
		return nil, err
	}
	if router, err := q.translation(ctx, converter.RouterTranslation()); router == nil {
		return nil, err
	}
	node, err := kube.Optional(q.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{}))
	if err != nil {
		return nil, err
	}
	portless := because("NoPort", "pod %s has no MidoNet port", nameOf(pod))
	names, obstacle := converter.PodTranslations(pod, node)
	if obstacle != nil {
		cause := because("NotTranslatable", "%v", obstacle)
		if node != nil && !metav1.HasAnnotation(node.ObjectMeta, midonetv1.HostIDAnnotation) {
			cause = cause.from(q.complaint(ctx, "Node", node, controllers.MidoNetNodeAnnotator, "MidoNetAnnotationFailed"))
		}
		return []Verdict{portless.from(cause).stuck()}, nil
	} else if len(names) == 0 {
		return nil, nil
	}

	causes, err := q.unapplied(ctx, names, "Pod", pod, controllers.MidoNetPod)
	if len(causes) == 0 || err != nil {
		return []Verdict{because("HasPort", "pod %s has its MidoNet port", nameOf(pod)).fine()}, err
	}
	bridge, err := q.unapplied(ctx, []cache.ObjectName{converter.NodeTranslation(node.Name)}, "Node", node, controllers.MidoNetNode)
	if len(bridge) > 0 {
		causes = append(causes, because("NoBridge", "node/%s has no bridge to put it on", node.Name).from(bridge...))
	}
	return []Verdict{portless.from(causes...).stuck()}, err
}

// unapplied says why MidoNet lacks the first of an object's Translations that it does lack.
func (q *inquiry) unapplied(ctx context.Context, names []cache.ObjectName, kind string, source metav1.Object, converter string) ([]Cause, error) {
	for _, name := range names {
		t, err := q.translation(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case t == nil || t.Labels[midonetv1.OwnerUIDLabel] != string(source.GetUID()):
			return []Cause{because("TranslationMissing", "Translation %s has not been made", name).from(q.complaint(ctx, kind, source, converter, "TranslationFailed"))}, nil
		case t.IsApplied():
		case t.DeletionTimestamp != nil || t.Reason() == midonetv1.ReasonPending:
			return []Cause{because("NotApplied", "Translation %s is not reported as applied", name).from(q.blame(controllers.MidoNetPusher))}, nil
		default:
			c := meta.FindStatusCondition(t.Status.Conditions, midonetv1.ConditionApplied)
			return []Cause{because("NotApplied", "Translation %s is not applied (%s)", name, detail(c.Reason, c.Message))}, nil
		}
	}
	return nil, nil
}
