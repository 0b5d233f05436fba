package backends

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
)

// Create stamps obj with the trigger time and creates it, unless its namespace is being deleted.
// As with Update and Delete, a conflict means that the view was out of date.
func (v *View[T]) Create(ctx context.Context, obj T) error {
	obj.SetAnnotations(stamped(obj.GetAnnotations(), v.trigger))
	created, err := v.writer().Create(ctx, obj, metav1.CreateOptions{})
	if failure.NamespaceClosed(err) {
		return nil
	} else if err != nil {
		return v.failed("creating", cmp.Or(obj.GetName(), "an object"), err)
	}
	v.wrote(ctx, "Created", write[T]{obj: created})
	return nil
}

// Update stamps obj with the trigger time, and writes it over the version that it was copied from.
func (v *View[T]) Update(ctx context.Context, obj T) error {
	obj.SetAnnotations(stamped(obj.GetAnnotations(), v.trigger))
	updated, err := v.writer().Update(ctx, obj, metav1.UpdateOptions{})
	if err != nil {
		return v.failed("updating", obj.GetName(), err)
	}
	v.wrote(ctx, "Updated", write[T]{obj: updated})
	return nil
}

// Delete deletes exactly this version of obj.
func (v *View[T]) Delete(ctx context.Context, obj T) error {
	exactly := &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	if err := v.writer().Delete(ctx, obj.GetName(), metav1.DeleteOptions{Preconditions: exactly}); err != nil && !apierrors.IsNotFound(err) {
		return v.failed("deleting", obj.GetName(), err)
	}
	v.wrote(ctx, "Deleted", write[T]{obj: obj, deleted: true})
	return nil
}

func (v *View[T]) writer() Writer[T] { return v.publisher.outlet.Writer(v.Key.Namespace) }

func (v *View[T]) wrote(ctx context.Context, verb string, w write[T]) {
	if !w.deleted {
		w.obj.SetManagedFields(nil) // as in the cache
	}
	v.publisher.writes.record(v.Key, w)
	klog.FromContext(ctx).Info(verb+" a Service's endpoints", "object", w.obj.GetName())
}

func (v *View[T]) failed(verb, name string, err error) error {
	if apierrors.IsAlreadyExists(err) || failure.Gone(err, name) {
		err = failure.ErrStale
	}
	if Unsettles(err) {
		v.publisher.outletDoubts.Raise(v.Key)
	}
	return failure.Blame(fmt.Errorf("%s %s: %w", verb, name, err))
}

// Unsettles reports whether a write's error leaves the view unfit for further
// writes: either it was wrong, or the write may have landed after all.
func Unsettles(err error) bool { return apierrors.IsConflict(err) || failure.MayHaveLanded(err) }
