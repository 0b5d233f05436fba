package why

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/midonet/converter"
)

// port says nothing in a cluster that has no MidoNet network, or of a pod that needs no port.
func (q *inquiry) port(pod *corev1.Pod) ([]Verdict, error) {
	key := converter.RouterTranslation()
	if router, err := translations.get(q, key.Namespace, key.Name); router == nil {
		return nil, err
	}
	node, err := nodes.get(q, "", pod.Spec.NodeName)
	if err != nil {
		return nil, err
	}
	portless := because("NoPort", "pod %s has no MidoNet port", nameOf(pod))
	names, obstacle := converter.PodTranslations(pod, node)
	if obstacle != nil {
		cause := because(
			"NotTranslatable",
			"%v",
			obstacle,
		).titled("node/%s gives no MidoNet ports: %v", pod.Spec.NodeName, obstacle)
		if node != nil && !metav1.HasAnnotation(node.ObjectMeta, midonetv1.HostIDAnnotation) {
			cause = cause.from(q.complaint(node, controllers.MidoNetNodeAnnotator, "MidoNetAnnotationFailed"))
		}
		return []Verdict{portless.from(cause).stuck()}, nil
	} else if len(names) == 0 {
		return nil, nil
	}

	causes, err := q.unapplied(names, pod, controllers.MidoNetPod)
	if len(causes) == 0 || err != nil {
		return []Verdict{because("HasPort", "pod %s has its MidoNet port", nameOf(pod)).fine()}, err
	}
	bridge, err := q.unapplied([]cache.ObjectName{converter.NodeTranslation(node.Name)}, node, controllers.MidoNetNode)
	if len(bridge) > 0 {
		causes = append(causes, because("NoBridge", "node/%s has no bridge to put it on", node.Name).from(bridge...))
	}
	return []Verdict{portless.from(causes...).stuck()}, err
}

// unapplied says why MidoNet lacks the first of an object's Translations that it does lack.
func (q *inquiry) unapplied(names []cache.ObjectName, source metav1.Object, converter string) ([]Cause, error) {
	for _, name := range names {
		t, err := translations.get(q, name.Namespace, name.Name)
		switch {
		case err != nil:
			return nil, err
		case t == nil || t.Labels[midonetv1.OwnerUIDLabel] != string(source.GetUID()):
			return []Cause{
				because(
					"TranslationMissing",
					"Translation %s has not been made",
					name,
				).from(q.complaint(source, converter, "TranslationFailed")),
			}, nil
		case t.IsApplied():
		case t.DeletionTimestamp != nil || t.Reason() == midonetv1.ReasonPending:
			return []Cause{
				because("NotApplied", "Translation %s is not reported as applied", name).from(q.blame(controllers.MidoNetPusher)),
			}, nil
		default:
			c := meta.FindStatusCondition(t.Status.Conditions, midonetv1.ConditionApplied)
			return []Cause{because("NotApplied", "Translation %s is not applied (%s)", name, detail(c.Reason, c.Message))}, nil
		}
	}
	return nil, nil
}
