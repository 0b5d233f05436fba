package why

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/garbagecollector"
)

// other is for a kind that has no rules of its own. It goes by the conditions that such kinds commonly have.
func (q *inquiry) other(kind Kind, obj *metadata) ([]Verdict, error) {
	if q.sweeping {
		return nil, nil
	}
	whole, err := q.Dynamic.Resource(kind.Resource).Namespace(obj.Namespace).Get(q.ctx, obj.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	conditions, _, _ := unstructured.NestedSlice(whole.Object, "status", "conditions") // its status may have any shape
	var causes []Cause
	for _, entry := range conditions {
		fields, _ := entry.(map[string]any)
		field := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		if slices.Contains([]string{"Ready", "Available", "Established", "Accepted", "Programmed"}, field("type")) &&
			field("status") != string(metav1.ConditionTrue) {
			causes = append(
				causes,
				because("Condition", "%s", detail(field("type")+" is "+field("status"), field("reason"), field("message"))),
			)
		}
	}
	return []Verdict{
		decide(
			because(
				"NotDeleted",
				"%s %s is not being deleted, and Reeve has no other rules for its kind",
				kind.Name,
				nameOf(obj),
			),
			because("NotReady", "%s %s says that it is not ready", kind.Name, nameOf(obj)),
			causes,
		),
	}, nil
}

// collection says why an object that has owners is still there. Of a kind with rules of its own, and in a sweep, it
// speaks only if the object should have gone or never can.
func (q *inquiry) collection(kind Kind, obj metav1.Object) []Verdict {
	refs := obj.GetOwnerReferences()
	if len(refs) == 0 || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	owners := make([]metav1.Object, len(refs))
	var obstacles []Cause
	var live []string
	for i, ref := range refs {
		var obstacle []Cause
		if owners[i], obstacle = q.owner(obj, ref); owners[i] != nil && owners[i].GetUID() == ref.UID {
			live = append(live, ref.Kind+" "+ref.Name)
		}
		obstacles = append(obstacles, obstacle...)
	}
	stays := because("NotCollected", "%s %s is not garbage collected", kind.Name, nameOf(obj))
	switch asked := kind.other && !q.sweeping; {
	case len(obstacles) == 0 && garbagecollector.Collects(obj, owners):
		return []Verdict{stays.from(because("OwnersGone", "it has no owner left").from(q.blame(garbageCollector))).stuck()}
	case len(live) == 0 && anyHolds(obstacles):
		patch := command(
			"patch",
			kind.typeName(),
			obj,
		) + ` --type=json -p '[{"op":"remove","path":"/metadata/ownerReferences"}]'`
		return []Verdict{stays.from(obstacles...).try("%s  # to keep it; or else delete it", patch).stuck()}
	case asked && len(live) > 0:
		return []Verdict{stays.from(note("OwnerLive", "it belongs to %s", text.Few(live))).fine()}
	case asked:
		return []Verdict{stays.from(obstacles...).fine()}
	}
	return nil
}

// owner returns the object of the name that a reference has, or nil, or else why the collector cannot look it up.
func (q *inquiry) owner(dependent metav1.Object, ref metav1.OwnerReference) (metav1.Object, []Cause) {
	kind, served, err := q.kindAt(ref.APIVersion, ref.Kind)
	switch {
	case err != nil:
		return nil, []Cause{unseen("its owner's kind", err)}
	case !served:
		return nil, []Cause{
			because(
				"OwnerKindUnserved",
				"the cluster has no %s in %s, so nobody can tell that such an owner is gone",
				ref.Kind,
				ref.APIVersion,
			).shared(),
		}
	case kind.Namespaced && dependent.GetNamespace() == "":
		return nil, []Cause{because("OwnerScope", "it has no namespace, so a %s cannot own it", ref.Kind)}
	}
	key := cache.ObjectName{Name: ref.Name}
	if kind.Namespaced {
		key.Namespace = dependent.GetNamespace()
	}
	if q.sweeping {
		if listed, err := kind.get(q, key); err == nil && listed != nil && listed.GetUID() == ref.UID {
			return listed, nil
		}
	}
	// Live, since an owner may be newer than the list that lacks it.
	found, err := api[*metadata]{
		GroupVersionResource: kind.Resource,
		namespaced:           kind.Namespaced,
	}.getLive(
		q,
		key.Namespace,
		key.Name,
	)
	if err != nil {
		return nil, []Cause{unseen("its owner", err)}
	} else if found == nil {
		return nil, nil
	}
	return found, nil
}
