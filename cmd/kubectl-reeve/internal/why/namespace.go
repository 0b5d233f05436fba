package why

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/namespace"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// remainder is what is left of one resource.
type remainder struct {
	resource schema.GroupResource
	objects  []*metav1.PartialObjectMetadata
	err      error
}

func (q *inquiry) namespace(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	ns, err := q.CoreV1().Namespaces().Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	} else if ns.DeletionTimestamp == nil {
		return []Verdict{because("Active", "namespace %s is not being deleted", ns.Name).fine()}, nil
	}
	remainders, causes, err := q.contents(ctx, ns.Name)
	if err != nil {
		return nil, err
	}
	var untouched []string
	for _, r := range remainders {
		causes = append(causes, q.held(ns.Name, r)...)
		if count := len(where(r.objects, func(obj *metav1.PartialObjectMetadata) bool { return obj.DeletionTimestamp == nil })); count > 0 {
			untouched = append(untouched, fmt.Sprintf("%s (%d)", r.resource, count))
		}
	}
	if len(untouched) > 0 {
		causes = append(causes, q.undeleted(ns, untouched, remainders))
	}
	others := slices.Clone(ns.Finalizers)
	for _, finalizer := range where(ns.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f != corev1.FinalizerKubernetes }) {
		others = append(others, string(finalizer))
	}
	if len(others) > 0 {
		causes = append(causes, because("Finalizer", "the namespace itself waits for finalizer %s", text.Few(others)))
	} else if len(causes) == 0 {
		causes = append(causes, because("Empty", "it is empty").from(q.blame(controllers.Namespace)))
	}
	return []Verdict{because("Terminating", "namespace %s has been terminating for %s", ns.Name, text.Span(ns.DeletionTimestamp.Time, q.now())).from(causes...).stuck()}, nil
}

// contents lists all that the namespace controller must remove, and has a cause for each API group that is down.
func (q *inquiry) contents(ctx context.Context, name string) (remainders []remainder, down []Cause, err error) {
	lists, err := discovery.NewDiscoveryClient(q.Discovery().RESTClient()).ServerPreferredNamespacedResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, nil, err
	}
	for _, group := range slices.SortedFunc(maps.Keys(failed), func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) }) {
		down = append(down, because("APIDown", "API %s does not answer, so nobody can tell that it has nothing here", group).
			try("kubectl describe apiservice %s", text.Word(group.Version+"."+group.Group)))
	}
	swept, err := namespace.Swept(lists)
	if err != nil {
		return nil, nil, err
	}
	resources := slices.SortedFunc(maps.Keys(swept), func(a, b schema.GroupVersionResource) int {
		return cmp.Compare(a.GroupResource().String(), b.GroupResource().String())
	})
	remainders, err = kube.Each(ctx, resources, func(ctx context.Context, served schema.GroupVersionResource) (remainder, error) {
		r := remainder{resource: served.GroupResource()}
		switch list, err := q.Metadata.Resource(served).Namespace(name).List(ctx, kube.Cached(metav1.ListOptions{})); {
		case err == nil:
			r.objects = kube.ByName(resource.Pointers(list.Items))
		case apierrors.IsForbidden(err):
			return r, err
		case !apierrors.IsNotFound(err) && !apierrors.IsMethodNotSupported(err):
			r.err = err
		}
		return r, nil
	})
	return remainders, down, err
}

// held has one cause for each set of finalizers on the objects that are being deleted.
func (q *inquiry) held(namespace string, r remainder) []Cause {
	if r.err != nil {
		return []Cause{because("ListFailed", "%s cannot be listed: %v", r.resource, r.err)}
	}
	groups := map[string][]*metav1.PartialObjectMetadata{}
	for _, obj := range r.objects {
		if obj.DeletionTimestamp != nil {
			key := strings.Join(obj.Finalizers, " ")
			groups[key] = append(groups[key], obj)
		}
	}
	var causes []Cause
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var names []string
		for _, obj := range groups[key] {
			names = append(names, obj.Name)
		}
		first := groups[key][0]
		cause := because("Finalizer", "finalizer %s holds these %s: %s", text.Few(first.Finalizers), r.resource, text.Few(names)).from(q.finalizerOwners(first.Finalizers)...)
		if key == "" {
			cause = because("GracePeriod", "no kubelet has confirmed the end of these %s: %s", r.resource, text.Few(names))
		}
		causes = append(causes, cause.about(namesOf(groups[key])...).try("kubectl -n %s describe %s %s", namespace, r.resource, text.Word(first.Name)))
	}
	return causes
}

// finalizerOwners follows the finalizers that Reeve's controllers remove.
func (q *inquiry) finalizerOwners(finalizers []string) []Cause {
	owners := map[string]string{midonetv1.Finalizer: controllers.MidoNetPusher, plantv1.Resource.Group: controllers.Plant}
	var causes []Cause
	for _, finalizer := range finalizers {
		if controller, ours := owners[finalizer]; ours {
			causes = append(causes, q.blame(controller))
		}
	}
	return causes
}

// undeleted says why some objects have not even been asked to go.
func (q *inquiry) undeleted(ns *corev1.Namespace, untouched []string, remainders []remainder) Cause {
	cause := because("NotDeleted", "nobody has deleted its %s", text.Few(untouched)).about(untouched...)
	for _, c := range ns.Status.Conditions {
		if c.Type == corev1.NamespaceDeletionContentFailure && c.Status == corev1.ConditionTrue {
			return cause.from(because("DeletionRefused", "%s", c.Message))
		}
	}
	if slices.ContainsFunc(remainders, func(r remainder) bool {
		return r.resource == corev1.Resource("pods") && len(r.objects) > 0 && r.objects[0].DeletionTimestamp != nil
	}) {
		return cause.from(because("PodsFirst", "they stay until the last pod has gone"))
	}
	return cause.from(q.blame(controllers.Namespace))
}
