package namespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
)

const (
	pageSize        = 500
	parallelDeletes = 16
)

var (
	pods = corev1.SchemeGroupVersion.WithResource("pods")

	errReplaced = errors.New("another namespace has taken the name")
)

// sweeper makes one pass over one namespace.
type sweeper struct {
	config *Config
	name   string
	uid    types.UID
	report report
}

// confirm reads the namespace live.
func (s *sweeper) confirm(ctx context.Context) (*corev1.Namespace, error) {
	namespace, err := s.config.Client.Get(ctx, s.name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	} else if namespace.UID != s.uid {
		return nil, errReplaced
	}
	return namespace, nil
}

// Swept returns those of the namespaced resources that must be empty before a namespace can go.
func Swept(lists []*metav1.APIResourceList) (map[schema.GroupVersionResource]struct{}, error) {
	return discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
}

func (s *sweeper) sweep(ctx context.Context) report {
	// A group that fails is left out of the lists, and holds back only the last step.
	lists, discoveryErr := s.config.Discovery.ServerPreferredNamespacedResourcesWithContext(ctx)
	resources, parseErr := Swept(lists)
	s.report = report{discoveryErr: discoveryErr, parseErr: parseErr, remaining: map[schema.GroupResource]int{}, finalizers: map[string]int{}}

	// Pods go first, so that none outlives the policies that confine it.
	if s.empty(ctx, pods); len(s.report.remaining) > 0 || len(s.report.deleteErrs) > 0 {
		return s.report
	}
	delete(resources, pods)
	// In order, so that each pass reports alike.
	for _, resource := range slices.SortedFunc(maps.Keys(resources), func(a, b schema.GroupVersionResource) int { return cmp.Compare(a.String(), b.String()) }) {
		s.empty(ctx, resource)
	}
	return s.report
}

// empty deletes a resource's objects, and reports those that are still there afterwards.
func (s *sweeper) empty(ctx context.Context, resource schema.GroupVersionResource) {
	var left []metav1.PartialObjectMetadata
	deleted := false
	deleteErr := s.eachPage(ctx, resource, func(page []metav1.PartialObjectMetadata) error {
		if !slices.ContainsFunc(page, needsDeleting) {
			left = append(left, page...)
			return nil
		}
		deleted = true
		return s.deleteAll(ctx, resource, page)
	})
	var listErr error
	if deleted {
		left = nil
		listErr = s.eachPage(ctx, resource, func(page []metav1.PartialObjectMetadata) error {
			left = append(left, page...)
			return nil
		})
	}
	s.report.add(resource.GroupResource(), left, errors.Join(deleteErr, listErr))
}

// needsDeleting is also true of an object that waits for its dependents, since a delete in the background ends that wait.
func needsDeleting(obj metav1.PartialObjectMetadata) bool {
	return obj.DeletionTimestamp == nil ||
		slices.Contains(obj.Finalizers, metav1.FinalizerDeleteDependents) || slices.Contains(obj.Finalizers, metav1.FinalizerOrphanDependents)
}

// eachPage visits every page, and returns the first error.
func (s *sweeper) eachPage(ctx context.Context, resource schema.GroupVersionResource, visit func([]metav1.PartialObjectMetadata) error) (first error) {
	for opts := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := s.config.Content.Resource(resource).Namespace(s.name).List(ctx, opts)
		if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
			return first // the resource has gone since discovery
		} else if err != nil {
			return fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		if err := visit(page.Items); first == nil {
			first = err
		}
		if opts.Continue = page.Continue; opts.Continue == "" {
			return first
		}
	}
}

// deleteAll deletes one by one. A collection cannot be deleted by UID, and so
// could be that of a namespace that has since taken the name.
func (s *sweeper) deleteAll(ctx context.Context, resource schema.GroupVersionResource, listed []metav1.PartialObjectMetadata) error {
	if _, err := s.confirm(ctx); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	errs := make([]error, len(listed))
	for i, obj := range listed {
		if !needsDeleting(obj) {
			continue
		}
		group.Go(func() error {
			err := s.config.Content.Resource(resource).Namespace(s.name).Delete(ctx, obj.Name, metav1.DeleteOptions{
				Preconditions: metav1.NewUIDPreconditions(string(obj.UID)), PropagationPolicy: new(metav1.DeletePropagationBackground),
			})
			if err == nil {
				klog.FromContext(ctx).Info("Deleted an object", "resource", resource.GroupResource(), "name", obj.Name)
			} else if !failure.Gone(err, obj.Name) {
				errs[i] = err // in the server's own words, as with stock
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs, where their order is the same at each pass
	return cmp.Or(errs...)
}
