package manager

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/scale"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/internal/catalog"
	"github.com/reeve-k8s/reeve/staging/metacache"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// ControllerContext is what a start function can draw on. It is made afresh
// for each call, and goes no further: a controller takes narrow arguments.
type ControllerContext struct {
	// InformerFactory hands out shared caches, read with the daemon's identity.
	InformerFactory InformerFactory
	// ClientBuilder hands out the controller's own clients, whose writes pass the gate.
	ClientBuilder *ClientBuilder
	// AvailableResources says what the API server serves.
	AvailableResources AvailableResources
	// RESTMapper follows discovery while the controller runs.
	RESTMapper RESTMapper
	// AllCaches returns the metadata of every resource, which follows discovery while the controller runs.
	// What no other controller caches is watched with this controller's identity.
	AllCaches func() (*metacache.Set, error)
	// LastOutage returns when one of the controller's watches was last failing:
	// now if one still is, and zero if none has. It is for grace periods, since kubelets may have been cut off too.
	LastOutage func() time.Time
	// StockPods returns the mirror pods of kube-controller-manager, if the guard is on. When their
	// flags change, the manager stops the controller and calls its start function again.
	StockPods func() []stockpod.Pod
	Clock     clock.PassiveClock
}

// RESTMapper maps kinds to resources, and resources to their scale subresource.
type RESTMapper interface {
	meta.RESTMapper
	scale.ScaleKindResolver
}

// AvailableResources remembers what it is asked. When an answer changes, the
// manager stops the controller and calls its start function again, so that a
// controller lives in a fixed world.
type AvailableResources struct {
	view    *catalog.View
	options *Options
}

// Has reports whether the API server serves resource.
func (a AvailableResources) Has(resource schema.GroupVersionResource) bool {
	return a.view.Require(resource) == nil
}

// Release returns the release of Kubernetes to behave as: the API server's, or a lower one from --emulated-version.
func (a AvailableResources) Release() *version.Version {
	return a.options.emulated.Limit(a.view.Release())
}

// Feature decides a feature gate, by --feature-gates and Release.
func (a AvailableResources) Feature(gate features.Gate) features.State {
	return a.options.gates.State(gate, a.Release())
}

// Require returns a Waiting error that names the first resource not served.
func (a AvailableResources) Require(resources ...schema.GroupVersionResource) error {
	for _, resource := range resources {
		if err := a.view.Require(resource); err != nil {
			return waitingError{err}
		}
	}
	return nil
}

// First returns the first of some versions of a resource that is served, or else a Waiting error.
func (a AvailableResources) First(versions []schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	if i := slices.IndexFunc(versions, a.Has); i >= 0 {
		return versions[i], nil
	}
	return schema.GroupVersionResource{}, a.Require(versions...)
}

// Waiting returns the error with which a start function says that something it
// needs, such as a flag, is missing. Operators see it as the reason for
// waiting. Any other error shows as a failure, and is retried.
func Waiting(format string, args ...any) error {
	return waitingError{fmt.Errorf(format, args...)}
}

type waitingError struct {
	error
}

func isWaiting(err error) bool {
	return errors.As(err, new(waitingError))
}
