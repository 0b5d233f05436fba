package why

import (
	"fmt"
	"path"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
)

type memoKey struct {
	what string
	cache.ObjectName
}

// remember computes a value once for an inquiry.
func remember[T any](q *inquiry, key memoKey, compute func() (T, error)) (T, error) {
	known, found := q.reads.Load(key)
	if !found {
		known, _ = q.reads.LoadOrStore(key, sync.OnceValues(compute))
	}
	return known.(func() (T, error))()
}

// api reads one resource. For one object it asks the server for just what a chain needs. In a sweep it lists the
// resource once, and answers from that. Results are shared, and must not be changed.
type api[T metav1.Object] struct {
	schema.GroupVersionResource
	namespaced bool
	// olderVersion has the same fields, and is read where the server lacks the other.
	olderVersion string
	// fields is a field selector for every list.
	fields string
}

// metadata is an object of any kind, without its spec, status or data.
type metadata = metav1.PartialObjectMetadata

func (a api[T]) isMetadata() bool {
	_, is := any(*new(T)).(*metadata)
	return is
}

func (a api[T]) key(verb, namespace, name string) memoKey {
	if a.isMetadata() {
		verb += " metadata of"
	}
	return memoKey{
		verb + " " + a.Resource + "." + a.Version + "." + a.Group + " " + a.fields,
		cache.NewObjectName(namespace, name),
	}
}

func (a api[T]) swept(q *inquiry, namespace string) bool {
	return q.sweeping && (!a.namespaced || q.scope == "" || q.scope == namespace)
}

// get returns nil if there is no such object.
func (a api[T]) get(q *inquiry, namespace, name string) (none T, _ error) {
	if !a.namespaced {
		namespace = ""
	}
	if !a.swept(q, namespace) {
		return a.getLive(q, namespace, name)
	}
	all, err := a.listing(q)
	if err != nil {
		return none, err
	}
	return all.byName[cache.NewObjectName(namespace, name)], nil
}

func (a api[T]) getLive(q *inquiry, namespace, name string) (T, error) {
	return remember(q, a.key("get", namespace, name), func() (none T, _ error) {
		if name == "" || len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(namespace)) > 0 {
			return none, nil // a reference may say anything, and nothing has such a name
		}
		found, err := a.fetch(q, namespace, name, "")
		if len(found) == 0 {
			return none, err
		}
		return found[0], nil
	})
}

// in lists a namespace or, for "", the cluster.
func (a api[T]) in(q *inquiry, namespace string) ([]T, error) {
	return a.matching(q, namespace, labels.Everything())
}

// selectedBy takes a selector from a spec. A nil one matches nothing.
func (a api[T]) selectedBy(q *inquiry, namespace string, source *metav1.LabelSelector) ([]T, error) {
	selector, err := metav1.LabelSelectorAsSelector(source)
	if err != nil || source == nil {
		return nil, err
	}
	return a.matching(q, namespace, selector)
}

func (a api[T]) matching(q *inquiry, namespace string, selector labels.Selector) ([]T, error) {
	if !a.swept(q, namespace) {
		return remember(
			q,
			a.key("list", namespace, selector.String()),
			func() ([]T, error) { return a.fetch(q, namespace, "", selector.String()) },
		)
	}
	all, err := a.listing(q)
	if err != nil {
		return nil, err
	}
	return all.matching(namespace, selector), nil
}

func (a api[T]) listing(q *inquiry) (*listing[T], error) {
	return remember(q, a.key("sweep", "", ""), func() (*listing[T], error) {
		namespace := ""
		if a.namespaced {
			namespace = q.scope
		}
		objects, err := a.fetch(q, namespace, "", "")
		return newListing(objects), err
	})
}

// fetch gets one object or, with no name, a list in the order of names. A resource that is not served has none.
func (a api[T]) fetch(q *inquiry, namespace, name, selector string) ([]T, error) {
	objects, err := a.request(q, a.Version, namespace, name, selector)
	if apierrors.IsNotFound(err) && a.olderVersion != "" {
		objects, err = a.request(q, a.olderVersion, namespace, name, selector)
	}
	// The server checks rights before it looks whether it has the resource.
	if apierrors.IsForbidden(err) && a.Group != "" && a.olderVersion == "" {
		if served, servesErr := q.Serves(q.ctx, a.GroupVersionResource); servesErr == nil && !served {
			return nil, nil
		}
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return kube.ByName(objects), err
}

func (a api[T]) request(q *inquiry, version, namespace, name, selector string) ([]T, error) {
	options := kube.Cached(metav1.ListOptions{LabelSelector: selector, FieldSelector: a.fields})
	if a.isMetadata() {
		client := q.Metadata.Resource(a.GroupResource().WithVersion(version)).Namespace(namespace)
		if name != "" {
			return itemsOf[T](client.Get(q.ctx, name, metav1.GetOptions{}))
		}
		return itemsOf[T](client.List(q.ctx, options))
	}

	prefix := path.Join("/apis", a.Group, version)
	if a.Group == "" {
		prefix = path.Join("/api", version)
	}
	request := q.CoreV1().
		RESTClient().
		Get().
		AbsPath(prefix).
		NamespaceIfScoped(namespace, namespace != "").
		Resource(a.Resource)
	if name != "" {
		request.Name(name)
	} else {
		request.VersionedParams(&options, scheme.ParameterCodec)
	}
	if scheme.Scheme.IsGroupRegistered(a.Group) && a.olderVersion == "" {
		return itemsOf[T](request.UseProtobufAsDefault().Do(q.ctx).Get())
	}
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(q.ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	if name != "" {
		body = fmt.Appendf(nil, `{"items":[%s]}`, body)
	}
	var list struct {
		Items []T `json:"items"`
	}
	if err := utiljson.Unmarshal(body, &list); err != nil {
		return nil, fmt.Errorf("reading %s: %w", a.GroupResource(), err)
	}
	return list.Items, nil
}

func itemsOf[T metav1.Object](answer runtime.Object, err error) (objects []T, _ error) {
	if err != nil {
		return nil, err
	} else if one, is := answer.(T); is {
		return []T{one}, nil
	}
	err = meta.EachListItem(answer, func(item runtime.Object) error {
		obj, is := item.(T)
		if !is {
			return fmt.Errorf("the API server has answered with a %T", item)
		}
		objects = append(objects, obj)
		return nil
	})
	return objects, err
}

// listing is one resource, as a sweep has listed it.
type listing[T metav1.Object] struct {
	all         []T
	byName      map[cache.ObjectName]T
	byNamespace map[string][]T
	byLabel     func() map[label][]T
}

type label struct{ namespace, key, value string }

func newListing[T metav1.Object](objects []T) *listing[T] {
	l := &listing[T]{all: objects, byName: make(map[cache.ObjectName]T, len(objects)), byNamespace: map[string][]T{}}
	for _, obj := range objects {
		l.byName[keyOf(obj)], l.byNamespace[obj.GetNamespace()] = obj, append(l.byNamespace[obj.GetNamespace()], obj)
	}
	l.byLabel = sync.OnceValue(func() map[label][]T {
		index := map[label][]T{}
		for _, obj := range objects {
			for key, value := range obj.GetLabels() {
				filed := label{obj.GetNamespace(), key, value}
				index[filed] = append(index[filed], obj)
			}
		}
		return index
	})
	return l
}

// matching starts from the rarest label that the selector requires.
func (l *listing[T]) matching(namespace string, selector labels.Selector) []T {
	candidates := l.byNamespace[namespace]
	if namespace == "" {
		candidates = l.all
	}
	if selector.Empty() {
		return candidates
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		values := r.ValuesUnsorted()
		if namespace == "" || len(values) != 1 || r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		if filed := l.byLabel()[label{namespace, r.Key(), values[0]}]; len(filed) < len(candidates) {
			candidates = filed
		}
	}
	return where(candidates, func(obj T) bool { return selector.Matches(labels.Set(obj.GetLabels())) })
}
