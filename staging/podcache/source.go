package podcache

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
	"github.com/reeve-k8s/reeve/staging/internal/prune"
)

// pageSize bounds how many full pods are in memory during a list.
const pageSize = 500

// Informer is a shared cache of compact pods.
type Informer = cache.TypedSharedIndexInformer[*Pod]

// Source reads pods from the API server and compacts them.
type Source struct {
	client      kubernetes.Interface
	annotations []string
	siblings    *lru.Cache
}

// NewSource returns a source whose pods keep the listed annotations.
func NewSource(client kubernetes.Interface, annotations []string) *Source {
	return &Source{client: client, annotations: annotations, siblings: lru.New(recentOwners)}
}

// NewSourceForConfig is NewSource with a client that decodes no more of a pod than is kept.
func NewSourceForConfig(config *rest.Config, transport *http.Client, annotations []string) (*Source, error) {
	client, err := prune.NewClient(config, transport, corev1.SchemeGroupVersion.WithKind("Pod"), compactInputs)
	if err != nil {
		return nil, fmt.Errorf("building a client for pods: %w", err)
	}
	return NewSource(kubernetes.New(client), annotations), nil
}

// Compact returns pod as the cache would hold it. Like a cached pod, the result must not be changed.
func (s *Source) Compact(pod *corev1.Pod) *Pod {
	compact := Compact(pod, s.annotations)
	s.shareWithSibling(compact)
	return compact
}

// NewInformer returns an informer for all pods that no manager shares. It does not start it.
func (s *Source) NewInformer() Informer {
	informer := cache.NewSharedIndexInformer(s.ListerWatcher(), &corev1.Pod{}, 0, cache.Indexers{})
	// The only error is that the informer has started, which it has not.
	_ = informer.SetTransform(s.Transform(informer.GetStore()))
	return cache.NewTypedSharedIndexInformer[*Pod](informer)
}

// ListerWatcher reads all pods. Those of a watch are whole, and need Transform.
func (s *Source) ListerWatcher() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		// For a server that cannot stream the list. The reflector's own options
		// would fetch every full pod at once, from a cache that may be stale.
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			pods, version, err := s.list(ctx, metav1.NamespaceAll, labels.Everything())
			if err != nil {
				return nil, err
			}
			list := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}
			for _, pod := range pods {
				list.Items = append(list.Items, pod)
			}
			return list, nil
		},
		WatchFuncWithContext: s.client.CoreV1().Pods(metav1.NamespaceAll).Watch,
	}, s.client)
}

// Transform compacts the pods that go into store.
func (s *Source) Transform(store cache.Store) cache.TransformFunc {
	return func(obj any) (any, error) {
		pod, full := obj.(*corev1.Pod)
		if !full {
			return obj, nil
		}
		previous, updated, _ := store.Get(pod) // an informer's store cannot fail
		if !updated {
			return s.Compact(pod), nil
		}
		compact := Compact(pod, s.annotations)
		compact.shareWith(previous.(*Pod))
		return compact, nil
	}
}

// List reads the matching pods live and consistently. No later sync of the same key sees older ones in the cache.
func (s *Source) List(ctx context.Context, namespace string, selector labels.Selector) ([]*Pod, error) {
	if labels.MatchesNothing(selector) {
		return nil, nil // as a string it is empty, which would match everything
	}
	defer gate.NoteLiveList(ctx, corev1.Resource("pods"))
	pods, _, err := s.list(ctx, namespace, selector)
	return pods, err
}

func (s *Source) list(ctx context.Context, namespace string, selector labels.Selector) ([]*Pod, string, error) {
	var pods []*Pod
	opts := metav1.ListOptions{LabelSelector: selector.String(), Limit: pageSize}
	for {
		page, err := s.client.CoreV1().Pods(namespace).List(ctx, opts)
		if err != nil {
			return nil, "", fmt.Errorf("listing pods: %w", err)
		}
		for i := range page.Items {
			pods = append(pods, s.Compact(&page.Items[i]))
		}
		if page.Continue == "" {
			return pods, page.ResourceVersion, nil
		}
		opts.Continue = page.Continue
	}
}
