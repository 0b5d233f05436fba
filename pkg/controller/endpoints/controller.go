// Package endpoints keeps an Endpoints object for each Service that selects pods.
package endpoints

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Config is what the controller needs.
type Config struct {
	Client   corev1client.CoreV1Interface
	Recorder record.EventRecorder
	// Workers is how many Services are synced at once.
	Workers int
	// BatchPeriod is how long a pod's change waits for others to join it.
	BatchPeriod time.Duration

	Services  coreinformers.ServiceIndexInformer
	Endpoints coreinformers.EndpointsIndexInformer
	Pods      podcache.Informer
}

// Controller is the endpoints controller.
type Controller struct {
	config    Config
	publisher *backends.Publisher[*corev1.Endpoints]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config}
	c.publisher = backends.NewPublisher(backends.Config{
		Queue:   "endpoint", // stock's name, which dashboards and alerts know
		Workers: config.Workers, BatchPeriod: config.BatchPeriod,
		Services: config.Services, Pods: config.Pods,
		LiveServices: config.Client,
	}, backends.Sink[*corev1.Endpoints]{
		Informer: config.Endpoints,
		Writer:   func(namespace string) backends.Writer[*corev1.Endpoints] { return config.Client.Endpoints(namespace) },
		REST:     config.Client.RESTClient(), Resource: "endpoints",
		ServiceOf: func(obj *corev1.Endpoints) (cache.ObjectName, bool) { return cache.MetaObjectToName(obj), true },
		Cached:    c.cached,
	}, c.sync)
	return c
}

// Run keeps Endpoints until ctx ends.
func (c *Controller) Run(ctx context.Context) error { return c.publisher.Run(ctx) }

func (c *Controller) cached(service cache.ObjectName) []*corev1.Endpoints {
	if obj, found := index.Get[*corev1.Endpoints](c.config.Endpoints, service); found {
		return []*corev1.Endpoints{obj}
	}
	return nil
}

func (c *Controller) sync(ctx context.Context, view *backends.View[*corev1.Endpoints]) error {
	switch todo := planFor(view); todo.verb {
	case create:
		return c.warn(todo.object, "FailedToCreateEndpoint", view.Create(ctx, todo.object))
	case update:
		return c.warn(todo.object, "FailedToUpdateEndpoint", view.Update(ctx, todo.object))
	case remove:
		if err := view.ConfirmService(ctx); err != nil {
			return err
		}
		return view.Delete(ctx, todo.object)
	default:
		return nil
	}
}

func planFor(view *backends.View[*corev1.Endpoints]) step {
	var current *corev1.Endpoints
	if len(view.Published) > 0 {
		current = view.Published[0]
	}
	if view.Service != nil && !backends.SelectsPods(view.Service) {
		return planLeftovers(current, view.Withdrawn)
	}
	return plan(view.Service, view.Pods, current)
}

// warn shows a failed write on its object, unless it only lost a race, and returns the error.
func (c *Controller) warn(obj *corev1.Endpoints, reason string, err error) error {
	if err != nil && !apierrors.IsConflict(err) {
		c.config.Recorder.Event(notice.About(corev1.SchemeGroupVersion.WithKind("Endpoints"), obj), corev1.EventTypeWarning, reason,
			notice.Shorten("The Service's Endpoints are out of date: "+err.Error()))
	}
	return err
}
