package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/resourcequota"
)

func (q *inquiry) quota(quota *corev1.ResourceQuota) (Verdict, error) {
	var causes []Cause
	if !equality.Semantic.DeepEqual(quota.Status.Hard, quota.Spec.Hard) {
		causes = append(causes, because("StatusStale", "its limits are not in force yet").from(q.blame(quotaController)))
	}
	for _, key := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
		hard := quota.Status.Hard[key]
		switch used, known := quota.Status.Used[key]; {
		case !known:
			causes = append(causes, q.unknownKey(quota, key))
		case used.Cmp(hard) >= 0 && !used.IsZero():
			causes = append(causes, q.usedUp(quota, key, used).asMinor())
		case !q.sweeping:
			causes = append(causes, note("Used", "%s is at %s of %s", key, &used, &hard).from(q.shares(quota, key)...))
		}
	}
	return decide(
		because("HasRoom", "quota %s has room", nameOf(quota)),
		because("QuotaHolds", "quota %s is full or not up to date", nameOf(quota)),
		causes,
	), nil
}

func (q *inquiry) unknownKey(quota *corev1.ResourceQuota, key corev1.ResourceName) Cause {
	cause, resource := because("KeyUnknown", "nothing has counted %s", key), resourcequota.ResourceOf(key)
	s, err := q.served()
	down := slices.IndexFunc(s.down, func(group schema.GroupVersion) bool { return group.Group == resource.Group })
	switch {
	case err != nil:
		return cause.from(unseen("its resource", err))
	case down >= 0:
		return cause.from(q.apiDown(s.down[down], "its objects cannot be counted"))
	case slices.ContainsFunc(s.kinds, func(k Kind) bool { return k.Namespaced && k.Resource.GroupResource() == resource }):
		return cause.from(q.blame(quotaController))
	}
	return cause.from(
		because("NoSuchResource", "the cluster has no resource that counts towards %s, so it limits nothing", key).
			try("%s", patchLimit(quota, key, "null")),
	)
}

func patchLimit(quota *corev1.ResourceQuota, key corev1.ResourceName, value string) string {
	return command(
		"patch",
		"quota",
		quota,
	) + " --type=merge -p " + text.Word(
		fmt.Sprintf(`{"spec":{"hard":{%q:%s}}}`, key, value),
	)
}

// usedUp suggests a limit with room for more, which is one more of what was refused.
func (q *inquiry) usedUp(quota *corev1.ResourceQuota, key corev1.ResourceName, more resource.Quantity) Cause {
	used, hard := quota.Status.Used[key], quota.Status.Hard[key]
	room := used.DeepCopy()
	room.Add(more)
	return because("QuotaUsedUp", "quota %s has no room: %s is at %s of %s", nameOf(quota), key, &used, &hard).shared().
		from(q.shares(quota, key)...).try("%s  # or more", patchLimit(quota, key, strconv.Quote(room.String())))
}

// exceededQuota follows a refusal. requested is as the API server puts it: "cpu=1,pods=1".
func (q *inquiry) exceededQuota(namespace, name, requested string) Cause {
	quota, err := quotas.get(q, namespace, name)
	if err != nil {
		return because("QuotaUsedUp", "quota %s/%s has no room", namespace, name).shared().from(unseen("its figures", err))
	}
	for pair := range strings.SplitSeq(requested, ",") {
		key, value, _ := strings.Cut(pair, "=")
		if more, err := resource.ParseQuantity(value); err == nil && quota != nil {
			need := quota.Status.Used[corev1.ResourceName(key)].DeepCopy()
			need.Add(more)
			if hard, limited := quota.Status.Hard[corev1.ResourceName(key)]; limited && need.Cmp(hard) > 0 {
				return q.usedUp(quota, corev1.ResourceName(key), more)
			}
		}
	}
	return because(
		"QuotaFreed",
		"quota %s/%s has room now, and the controller has yet to try again",
		namespace,
		name,
	).shared().
		asMinor()
}

// shares names the objects that make up a figure, largest first. A sweep does without.
func (q *inquiry) shares(quota *corev1.ResourceQuota, key corev1.ResourceName) []Cause {
	counted := resourcequota.ResourceOf(key)
	if q.sweeping || counted == secrets.GroupResource() {
		return nil
	}
	objects, err := q.charged(quota.Namespace, counted)
	if err != nil {
		return []Cause{unseen("what makes that up", err)}
	}
	share := map[string]resource.Quantity{}
	for _, obj := range objects {
		if amount := resourcequota.Share(&quota.Spec, key, obj, q.now()); !amount.IsZero() {
			share[obj.GetName()] = amount
		}
	}
	names := slices.SortedFunc(
		maps.Keys(share),
		func(a, b string) int { return cmp.Or(new(share[b]).Cmp(share[a]), cmp.Compare(a, b)) },
	)
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%s)", name, new(share[name]))
	}
	if len(names) == 0 {
		return nil
	}
	return []Cause{note("Shares", "these %s count: %s", counted, text.Few(names)).about(names...)}
}

func (q *inquiry) charged(namespace string, counted schema.GroupResource) ([]metav1.Object, error) {
	switch counted {
	case pods.GroupResource():
		all, err := pods.in(q, namespace)
		return asObjects(q.compact(all), err)
	case services.GroupResource():
		return asObjects(services.in(q, namespace))
	case claims.GroupResource():
		return asObjects(claims.in(q, namespace))
	case deviceClaims.GroupResource():
		return asObjects(deviceClaims.in(q, namespace))
	}
	s, err := q.served()
	for _, kind := range s.kinds {
		if kind.Namespaced && kind.Resource.GroupResource() == counted {
			r := q.remainder(kind, namespace)
			return asObjects(r.objects, r.err)
		}
	}
	return nil, err
}

func asObjects[T metav1.Object](typed []T, err error) ([]metav1.Object, error) {
	objects := make([]metav1.Object, len(typed))
	for i, obj := range typed {
		objects[i] = obj
	}
	return objects, err
}
