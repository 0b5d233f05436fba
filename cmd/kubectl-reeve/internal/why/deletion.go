package why

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/garbagecollector"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/records"
	"github.com/reeve-k8s/reeve/pkg/controller/podgroupprotection"
	"github.com/reeve-k8s/reeve/pkg/controller/servicecidrs"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/pvcprotection"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/vacprotection"
)

// deletion says what keeps a deleted object of any kind.
func (q *inquiry) deletion(kind Kind, obj metav1.Object) Cause {
	inRing := because("Ring", "%s %s waits for what waits for it", kind.Name, nameOf(obj)).of(kind.Name, obj)
	return q.once(memoKey{"deletion of " + kind.Resource.GroupResource().String(), keyOf(obj)}, inRing, func() Cause {
		cause := because(
			"Terminating",
			"%s %s has been terminating for %s",
			kind.Name,
			nameOf(obj),
			text.Span(obj.GetDeletionTimestamp().Time, q.now()),
		)
		return cause.of(kind.Name, obj).from(q.finalizers(kind, obj)...)
	})
}

// deletionOf is deletion for an object that was listed as metadata. A pod or an attachment has more to say.
func (q *inquiry) deletionOf(kind Kind, obj metav1.Object) Cause {
	if kind.Resource == pods.GroupVersionResource {
		if pod, err := pods.get(q, obj.GetNamespace(), obj.GetName()); err == nil && pod != nil {
			return q.ailment(pod)
		}
	}
	return q.deletion(kind, obj)
}

// finalizers follows each of a deleted object's finalizers to whoever must remove it.
func (q *inquiry) finalizers(kind Kind, obj metav1.Object) (causes []Cause) {
	for i, finalizer := range obj.GetFinalizers() {
		waits := because("Finalizer", "it waits for finalizer %s", finalizer)
		if holders, known := q.holders(kind, obj, finalizer); known {
			causes = append(causes, waits.from(holders...))
			continue
		}
		if manager := managerOf(obj, "f:metadata", "f:finalizers", "v:"+strconv.Quote(finalizer)); manager != "" {
			waits.Message += ", which " + manager + " has set"
		}
		patch := fmt.Sprintf(
			`[{"op":"test","path":"/metadata/finalizers/%d","value":%q},{"op":"remove","path":"/metadata/finalizers/%[1]d"}]`,
			i,
			finalizer,
		)
		causes = append(causes, waits.titled("nothing removes finalizer %s", finalizer).
			try("%s --type=json -p %s  # only if its controller is gone for good: this skips its clean-up", command("patch", kind.typeName(), obj), text.Word(patch)),
		)
	}
	return causes
}

// holders knows the finalizers of Kubernetes and of Reeve.
func (q *inquiry) holders(kind Kind, obj metav1.Object, finalizer string) (_ []Cause, known bool) {
	type held struct{ resource, finalizer string }
	switch finalizer {
	case metav1.FinalizerDeleteDependents:
		return q.dependents(obj), true
	case metav1.FinalizerOrphanDependents:
		return []Cause{because("Orphaning", "its dependents have yet to be set free").from(q.blame(garbageCollector))}, true
	case midonetv1.Finalizer:
		return []Cause{q.blame(controllers.MidoNetPusher)}, true
	case plantv1.Resource.Group:
		return []Cause{q.blame(controllers.Plant)}, true
	case records.Finalizer:
		return []Cause{q.blame(controllers.NodeRepair)}, true
	}
	switch (held{kind.Resource.Resource, finalizer}) {
	case held{claims.Resource, pvcprotection.Finalizer}:
		return q.claimHolders(obj), true
	case held{volumes.Resource, "kubernetes.io/pv-protection"}:
		return q.volumeHolders(obj), true
	case held{attributesClasses.Resource, vacprotection.Finalizer}:
		return q.orBlame(attributesClassProtection, q.attributesClassUsers(obj)), true
	case held{deviceClaims.Resource, resourcev1.Finalizer}:
		return q.deviceClaimHolders(obj), true
	case held{podGroups.Resource, podgroupprotection.Finalizer}:
		return q.orBlame(podGroupProtection, q.podGroupMembers(obj)), true
	case held{serviceCIDRs.Resource, servicecidrs.Finalizer}:
		return q.orBlame(serviceCIDRController, q.rangeHolders(obj)), true
	case held{pods.Resource, batchv1.JobTrackingFinalizer}:
		return []Cause{q.uncounted(obj)}, true
	case held{"customresourcedefinitions", "customresourcecleanup.apiextensions.k8s.io"}:
		return q.customObjects(obj), true
	}
	return nil, false
}

// orBlame is for a finalizer that its controller removes once nothing holds it.
func (q *inquiry) orBlame(controller string, holders []Cause) []Cause {
	if len(holders) == 0 {
		return []Cause{because("Unused", "nothing holds it").from(q.blame(controller))}
	}
	return holders
}

// managerOf returns the field manager that has written a field, or "".
func managerOf(obj metav1.Object, path ...string) string {
	if entry := entryOf(obj, path...); entry != nil {
		return entry.Manager
	}
	return ""
}

func entryOf(obj metav1.Object, path ...string) *metav1.ManagedFieldsEntry {
	for _, entry := range obj.GetManagedFields() {
		var fields unstructured.Unstructured
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields.Object) != nil {
			continue
		}
		if _, has, _ := unstructured.NestedFieldNoCopy(fields.Object, path...); has {
			return &entry
		}
	}
	return nil
}

// dependents says what a deletion in the foreground waits for.
func (q *inquiry) dependents(owner metav1.Object) (causes []Cause) {
	type dependent struct {
		kind Kind
		*metadata
	}
	remainders, s, err := q.contents(owner.GetNamespace())
	if err != nil {
		return []Cause{unseen("its dependents", err)}
	}
	byOwner, _ := remember(
		q,
		memoKey{"dependents", cache.ObjectName{Namespace: owner.GetNamespace()}},
		func() (map[types.UID][]dependent, error) {
			index := map[types.UID][]dependent{}
			for _, r := range remainders {
				for _, obj := range r.objects {
					for _, ref := range obj.OwnerReferences {
						index[ref.UID] = append(index[ref.UID], dependent{r.kind, obj})
					}
				}
			}
			return index, nil
		},
	)
	for _, d := range byOwner[owner.GetUID()] {
		switch {
		case !garbagecollector.Blocks(d.metadata, owner):
		case d.DeletionTimestamp != nil:
			causes = append(causes, q.deletionOf(d.kind, d.metadata))
		default:
			causes = append(
				causes,
				because(
					"NotDeleted",
					"its dependent, %s %s, has not been deleted",
					d.kind.Name,
					nameOf(d),
				).from(q.blame(garbageCollector)),
			)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	for _, group := range s.down {
		causes = append(causes, q.apiDown(group, "dependents may be there"))
	}
	return q.orBlame(garbageCollector, append(causes, unlisted(remainders)...))
}

// unlisted is one cause for all the kinds that could not be listed.
func unlisted(remainders []remainder) []Cause {
	failed := where(remainders, func(r remainder) bool { return r.err != nil })
	if len(failed) == 0 {
		return nil
	}
	var names []string
	for _, r := range failed {
		names = append(names, r.kind.Resource.GroupResource().String())
	}
	return []Cause{unseen("the "+text.Few(names), failed[0].err).about(names...)}
}

// customObjects says what the deletion of a CRD waits for.
func (q *inquiry) customObjects(crd metav1.Object) (causes []Cause) {
	s, err := q.served()
	if err != nil {
		return []Cause{unseen("its objects", err)}
	}
	for _, kind := range where(s.kinds, func(k Kind) bool { return k.Resource.GroupResource().String() == crd.GetName() }) {
		r := q.remainder(kind, "")
		causes = append(q.held(r), unlisted([]remainder{r})...)
	}
	return causes
}

// held has one cause for each set of finalizers on the objects that are being deleted, and follows the first of each.
func (q *inquiry) held(r remainder) (causes []Cause) {
	groups := map[string][]*metadata{}
	for _, obj := range r.objects {
		if obj.DeletionTimestamp != nil {
			key := strings.Join(obj.Finalizers, " ")
			groups[key] = append(groups[key], obj)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var names []string
		for _, obj := range groups[key] {
			names = append(names, obj.Name)
		}
		first, resource := groups[key][0], r.kind.Resource.GroupResource()
		cause := because(
			"Finalizer",
			"finalizer %s holds these %s: %s",
			text.Few(first.Finalizers),
			resource,
			text.Few(names),
		)
		if key == "" {
			cause = because("GracePeriod", "no kubelet has confirmed the end of these %s: %s", resource, text.Few(names))
		}
		causes = append(causes, cause.about(namesOf(groups[key])...).from(q.deletionOf(r.kind, first)))
	}
	return causes
}
