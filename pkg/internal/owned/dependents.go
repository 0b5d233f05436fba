package owned

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/consistency"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// catchUpRecheck covers a relist that skips the event for which a key waits.
const catchUpRecheck = time.Second

// Config describes one kind of owner, and its dependents of type T.
type Config[T index.Object] struct {
	OwnerKind schema.GroupVersionKind
	// Owners is the queue of the owners' keys.
	Owners *worker.Queue

	Informer cache.TypedSharedIndexInformer[T]
	Baseline *consistency.Baseline
	// List reads live, and also returns the list's resource version.
	List func(ctx context.Context, namespace string, selector labels.Selector) ([]T, string, error)
	// Patch sends a strategic merge patch.
	Patch func(ctx context.Context, dependent T, patch []byte) (T, error)
	// Claimable says whether a dependent is still worth adopting or releasing.
	Claimable func(T) bool
}

// Dependents finds each owner's family.
type Dependents[T index.Object] struct {
	config       Config[T]
	selectors    *index.Selectors
	byLabels     *index.ByLabels[T]
	byController *index.ByController[T]
	writes       *consistency.Tracker
	doubts       *consistency.Doubts
}

// New adds the indexes that it needs to the informer.
func New[T index.Object](config Config[T]) (*Dependents[T], error) {
	store := config.Informer.GetStore()
	byLabels, labelsErr := index.NewByLabels(config.Informer)
	byController, controllerErr := index.NewByController(config.Informer)
	return &Dependents[T]{
		config: config, selectors: index.NewSelectors(), byLabels: byLabels, byController: byController,
		writes: consistency.NewTracker(store), doubts: consistency.NewDoubts(config.Baseline, store),
	}, errors.Join(labelsErr, controllerErr)
}

// Handler enqueues the owners that a change concerns, unless same says that they
// cannot tell. In a rush, patience says how long they may wait for further changes.
func (d *Dependents[T]) Handler(same func(a, b T) bool, patience worker.Patience[T]) worker.Handler {
	return worker.On(d.config.Informer, func(change worker.Change[T]) {
		versions := change.Versions()
		// Every owner is synced at the start.
		if change.Replayed || len(versions) == 2 && same(change.Old, change.New) {
			return
		}
		var owners []cache.ObjectName
		for _, dependent := range versions {
			if key, found := ControllerKey(dependent, d.config.OwnerKind); found {
				owners = append(owners, key)
			} else if metav1.GetControllerOfNoCopy(dependent) == nil {
				owners = append(owners, d.selectors.Matching(dependent.GetNamespace(), dependent.GetLabels())...)
			}
		}
		for _, key := range slices.Compact(owners) {
			d.config.Owners.Gather(key, patience(change))
		}
	})
}

// ControllerKey names the controller of dependent, if that is of this kind.
func ControllerKey(dependent metav1.Object, kind schema.GroupVersionKind) (cache.ObjectName, bool) {
	controller := metav1.GetControllerOfNoCopy(dependent)
	if controller == nil || controller.Kind != kind.Kind {
		return cache.ObjectName{}, false
	}
	return cache.NewObjectName(dependent.GetNamespace(), controller.Name), true
}

// Behind reports whether the cache has yet to show what the sync of key has
// written. The sync must then end, and the key will be back.
func (d *Dependents[T]) Behind(key cache.ObjectName) bool {
	behind := !d.writes.Visible(key)
	if behind {
		d.config.Owners.AddAfter(key, catchUpRecheck)
	}
	return behind
}

// Doubted reports whether the sync of key must read Live before it writes. Ask before reading the cache.
func (d *Dependents[T]) Doubted(key cache.ObjectName) bool {
	return d.doubts.About(key)
}

// Wrote records the outcome of a write to one of the dependents of key.
func (d *Dependents[T]) Wrote(key cache.ObjectName, written metav1.Object, err error) {
	if err == nil {
		d.writes.Expect(key, written.GetResourceVersion())
	} else if failure.MayHaveLanded(err) {
		d.doubts.Raise(key)
	}
}

// Forget drops an owner that is gone.
func (d *Dependents[T]) Forget(key cache.ObjectName) {
	d.selectors.Delete(key)
	d.writes.Forget(key)
	d.doubts.Forget(key)
}

// Cached returns the family of owner, as the cache has it.
func (d *Dependents[T]) Cached(owner metav1.Object, source *metav1.LabelSelector) (Family[T], error) {
	selector, err := d.selectors.Set(cache.MetaObjectToName(owner), source)
	if err != nil {
		return Family[T]{}, fmt.Errorf("spec.selector: %w", err)
	}
	// Members and orphans come from one read, so that none is lost in turning from one into the other.
	return d.family(owner, selector, d.byLabels.Matching(owner.GetNamespace(), selector)), nil
}

// Live returns the family of owner, as the API server has it. The strays are the cache's, since no selector finds them.
func (d *Dependents[T]) Live(ctx context.Context, owner metav1.Object, source *metav1.LabelSelector) (Family[T], error) {
	key := cache.MetaObjectToName(owner)
	selector, err := d.selectors.Set(key, source)
	if err != nil {
		return Family[T]{}, fmt.Errorf("spec.selector: %w", err)
	}
	var matching []T
	err = d.doubts.Resolve(key, func() (version string, err error) {
		matching, version, err = d.config.List(ctx, key.Namespace, selector)
		return version, err
	})
	return d.family(owner, selector, matching), err
}

func (d *Dependents[T]) family(owner metav1.Object, selector labels.Selector, matching []T) Family[T] {
	others := slices.DeleteFunc(d.ControlledBy(owner), func(dependent T) bool { return selector.Matches(labels.Set(dependent.GetLabels())) })
	return sortOut(owner, selector, append(matching, others...), d.config.Claimable)
}

// ControlledBy returns the cached dependents that name owner as their controller, whatever their labels.
func (d *Dependents[T]) ControlledBy(owner metav1.Object) []T {
	return d.byController.ControlledBy(owner.GetUID())
}
