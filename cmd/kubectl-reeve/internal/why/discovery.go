package why

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/namespace"
)

// served is what discovery shows.
type served struct {
	// kinds can be listed and deleted, and are read as metadata. The core group's come first.
	kinds []Kind
	// down are the groups that do not answer.
	down []schema.GroupVersion
}

func (q *inquiry) served() (served, error) {
	return remember(q, memoKey{what: "discovery"}, func() (s served, _ error) {
		lists, err := discovery.NewDiscoveryClient(q.Discovery().RESTClient()).ServerPreferredResourcesWithContext(q.ctx)
		failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
		if err != nil && !partial {
			return s, err
		}
		s.down = slices.SortedFunc(
			maps.Keys(failed),
			func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) },
		)
		deletable, err := namespace.Swept(lists)
		for _, list := range lists {
			for _, r := range list.APIResources {
				resource := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion().WithResource(r.Name)
				if _, is := deletable[resource]; is {
					s.kinds = append(s.kinds, otherKind(resource, r))
				}
			}
		}
		slices.SortFunc(s.kinds, func(a, b Kind) int {
			return cmp.Or(cmp.Compare(a.Resource.Group, b.Resource.Group), cmp.Compare(a.Resource.Resource, b.Resource.Resource))
		})
		return s, err
	})
}

func otherKind(resource schema.GroupVersionResource, r metav1.APIResource) Kind {
	var kind Kind
	kind = kindOf(
		strings.ToLower(r.Kind),
		strings.Join(r.ShortNames, " "),
		api[*metadata]{GroupVersionResource: resource, namespaced: r.Namespaced},
		func(q *inquiry, obj *metadata) ([]Verdict, error) { return q.other(kind, obj) },
	)
	kind.other = true
	return kind
}

func (q *inquiry) discoverKind(typed string) (Kind, error) {
	s, err := q.served()
	if i := slices.IndexFunc(s.kinds, func(k Kind) bool { return k.answersTo(typed) }); i >= 0 {
		return s.kinds[i], nil
	} else if err != nil {
		return Kind{}, err
	} else if len(s.down) > 0 {
		return Kind{}, fmt.Errorf("the cluster shows no kind %q, and API %s does not answer", typed, s.down[0])
	}
	return Kind{}, fmt.Errorf("the cluster has no kind %q: kubectl api-resources lists them", typed)
}

// kindAt finds the kind that a reference names. found is false if the server lacks it in that version.
func (q *inquiry) kindAt(apiVersion, name string) (_ Kind, found bool, _ error) {
	version, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return Kind{}, false, nil //nolint:nilerr // no server has such a version
	}
	kind, err := remember(q, memoKey{"kind", cache.NewObjectName(apiVersion, name)}, func() (Kind, error) {
		if kind := FindKind(name); kind.Resource.GroupVersion() == version && kind.Name == strings.ToLower(name) {
			return kind, nil
		}
		list, err := discovery.NewDiscoveryClient(q.Discovery().RESTClient()).
			ServerResourcesForGroupVersionWithContext(q.ctx, apiVersion)
		if list, err = kube.Optional(list, err); list == nil || err != nil {
			return Kind{}, err
		}
		for _, r := range list.APIResources {
			if r.Kind == name && !strings.Contains(r.Name, "/") {
				return otherKind(version.WithResource(r.Name), r), nil
			}
		}
		return Kind{}, nil
	})
	return kind, !kind.Resource.Empty(), err
}

// typeName is the kind as kubectl takes it, whatever other groups have that name.
func (k Kind) typeName() string {
	if k.other && k.Resource.Group != "" {
		return k.Name + "." + k.Resource.Group
	}
	return k.Name
}

// remainder is the objects of one kind, as metadata.
type remainder struct {
	kind    Kind
	objects []*metadata
	err     error
}

// contents lists all that is in a namespace or, for "", in the cluster. It leaves out Events, which hold nothing up.
func (q *inquiry) contents(namespace string) ([]remainder, served, error) {
	s, err := q.served()
	if err != nil {
		return nil, s, err
	}
	kinds := where(s.kinds, func(k Kind) bool { return (k.Namespaced || namespace == "") && !k.isEvent() })
	remainders, err := kube.Each(
		q.ctx,
		kinds,
		func(_ context.Context, kind Kind) (remainder, error) { return q.remainder(kind, namespace), nil },
	)
	return remainders, s, err
}

func (k Kind) isEvent() bool {
	return k.Resource.Resource == "events" && (k.Resource.Group == "" || k.Resource.Group == eventsv1.GroupName)
}

func (q *inquiry) remainder(kind Kind, namespace string) remainder {
	a, r := api[*metadata]{GroupVersionResource: kind.Resource, namespaced: kind.Namespaced}, remainder{kind: kind}
	if r.objects, r.err = a.in(q, namespace); apierrors.IsMethodNotSupported(r.err) {
		r.err = nil
	}
	return r
}

// apiService has the few fields of one that are read.
type apiService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group   string                        `json:"group"`
		Service *admissionv1.ServiceReference `json:"service"` // it has the same fields
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (q *inquiry) apiService(s *apiService) (Verdict, error) {
	available := ptr.Deref(meta.FindStatusCondition(s.Status.Conditions, "Available"), metav1.Condition{})
	if available.Status == metav1.ConditionTrue {
		return because("Available", "apiservice %s is available", s.Name).fine(), nil
	}
	down := because(
		"APIDown",
		"apiservice %s is not available (%s)",
		s.Name,
		cmp.Or(detail(available.Reason, available.Message), "it has no status"),
	).of("apiservice", s)
	if ref := s.Spec.Service; ref != nil {
		down = down.from(q.calledService(ref, "apiservice", s)...)
	}
	return down.stuck(), nil
}

// apiDown follows a group that does not answer discovery.
func (q *inquiry) apiDown(group schema.GroupVersion, consequence string) Cause {
	name := group.Version + "." + group.Group
	cause := because(
		"APIDown",
		"API %s does not answer, so %s",
		group,
		consequence,
	).titled("API %s does not answer", group).
		try("kubectl describe apiservice %s", text.Word(name))
	s, err := apiServices.get(q, "", name)
	if s == nil && err == nil {
		return cause
	} else if err != nil {
		return cause.from(unseen("its APIService", err))
	}
	verdict, err := q.apiService(s)
	return cause.from(link("its APIService", verdict, err)...)
}
