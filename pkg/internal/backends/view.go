package backends

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// View is what one sync knows of a Service, and its way to write. The objects
// in it must not be changed.
//
// Plan from it first. If the plan would write, Confirm it and plan again.
type View[T resource.Object] struct {
	Key cache.ObjectName
	// Service is nil if there is none.
	Service *corev1.Service
	// Pods are the reachable pods that it selects, in no order.
	Pods []*podcache.Pod
	// Published shows our own writes, even before the cache does.
	Published []T

	publisher *Publisher[T]
	trigger   time.Time
	doubted   inputs
	readLive  bool
}

type inputs struct {
	service, pods, published bool
}

func (p *Publisher[T]) observe(key cache.ObjectName, trigger time.Time) *View[T] {
	v := &View[T]{Key: key, publisher: p, trigger: trigger}
	v.doubted = inputs{service: p.serviceDoubts.About(key), pods: p.podDoubts.About(key), published: p.outletDoubts.About(key)}
	v.Service, _ = index.Get(p.config.Services, key)
	v.setPods(p.podsByLabels.Matching(key.Namespace, v.selector()))
	v.setPublished(p.writes.over(key, p.outlet.Cached))
	return v
}

// selector returns the Service's selector, and files it so that pods' events find the Service.
func (v *View[T]) selector() labels.Selector {
	if SelectsPods(v.Service) {
		// The API server has checked the labels, so they compile.
		if selector, err := v.publisher.selectors.Set(v.Key, &metav1.LabelSelector{MatchLabels: v.Service.Spec.Selector}); err == nil {
			return selector
		}
	}
	v.publisher.selectors.Delete(v.Key)
	return labels.Nothing()
}

func (v *View[T]) setPods(pods []*podcache.Pod) {
	v.Pods = slices.DeleteFunc(pods, func(pod *podcache.Pod) bool { return !Reachable(pod) })
}

func (v *View[T]) setPublished(objects []T) {
	v.Published = slices.DeleteFunc(objects, func(obj T) bool {
		_, ours := v.publisher.outlet.ServiceOf(obj)
		return !ours
	})
}

// DoubtService has Confirm read the Service live in any case. No cache can show that an object has outlived it.
func (v *View[T]) DoubtService() { v.doubted.service = true }

// Confirm replaces whatever came from a cache in doubt with a live read, and reports whether anything did.
func (v *View[T]) Confirm(ctx context.Context) (bool, error) {
	if v.doubted == (inputs{}) {
		return false, nil
	}
	p := v.publisher
	v.readLive = true
	if v.doubted.service {
		if err := p.serviceDoubts.Resolve(v.Key, func() (string, error) { return v.readService(ctx) }); err != nil {
			return false, fmt.Errorf("reading the Service: %w", err)
		}
	}
	if !v.doubted.pods || !SelectsPods(v.Service) {
		v.setPods(p.podsByLabels.Matching(v.Key.Namespace, v.selector())) // the selector may be another
	} else if err := p.podDoubts.Resolve(v.Key, func() (string, error) { return v.readPods(ctx) }); err != nil {
		return false, err
	}
	if v.doubted.published {
		if err := p.outletDoubts.Resolve(v.Key, func() (string, error) { return v.readPublished(ctx) }); err != nil {
			return false, fmt.Errorf("reading what is published: %w", err)
		}
	}
	return true, nil
}

func (v *View[T]) readService(ctx context.Context) (version string, err error) {
	service, err := v.publisher.config.LiveServices.Services(v.Key.Namespace).Get(ctx, v.Key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		v.Service = nil
		return "", nil
	} else if err != nil {
		return "", err
	}
	v.Service = service
	return service.ResourceVersion, nil
}

func (v *View[T]) readPods(ctx context.Context) (version string, err error) {
	pods, version, err := v.publisher.config.LivePods.List(ctx, v.Key.Namespace, v.selector())
	v.setPods(pods)
	return version, err
}

func (v *View[T]) readPublished(ctx context.Context) (version string, err error) {
	objects, version, err := v.publisher.outlet.Live(ctx, v.Key)
	v.setPublished(objects)
	return version, err
}
