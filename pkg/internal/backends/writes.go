package backends

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
)

// Create stamps obj with the trigger time and creates it, unless its namespace is being deleted.
// As with Update and Delete, a conflict means that the view was out of date.
func (v *View[T]) Create(ctx context.Context, obj T) error {
	// What was published may have been deleted because its Service was. Creating it again would publish a dead Service.
	if v.repairsDeletion {
		if err := v.ConfirmService(ctx); err != nil {
			return err
		}
	}
	obj.SetAnnotations(stamped(obj.GetAnnotations(), v.trigger))
	created, err := v.writer().Create(ctx, obj, metav1.CreateOptions{})
	if failure.NamespaceClosed(err) {
		return nil
	} else if err != nil {
		return failed("creating", cmp.Or(obj.GetName(), "an object"), err)
	}
	logWrite(ctx, "Created", created)
	return nil
}

// Update stamps obj with the trigger time, and writes it over the version that it was copied from.
func (v *View[T]) Update(ctx context.Context, obj T) error {
	obj.SetAnnotations(stamped(obj.GetAnnotations(), v.trigger))
	if err := update.Put(ctx, v.publisher.sink.REST, v.publisher.sink.Resource, obj); err != nil {
		return failed("updating", obj.GetName(), err)
	}
	logWrite(ctx, "Updated", obj)
	return nil
}

// Delete deletes exactly this version of obj.
func (v *View[T]) Delete(ctx context.Context, obj T) error {
	exactly := &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	if err := v.writer().
		Delete(ctx, obj.GetName(), metav1.DeleteOptions{Preconditions: exactly}); err != nil &&
		!apierrors.IsNotFound(err) {
		return failed("deleting", obj.GetName(), err)
	}
	logWrite(ctx, "Deleted", obj)
	return nil
}

func (v *View[T]) writer() Writer[T] { return v.publisher.sink.Writer(v.Key.Namespace) }

func logWrite(ctx context.Context, verb string, obj metav1.Object) {
	klog.FromContext(ctx).Info(verb+" a Service's endpoints", "object", obj.GetName())
}

func failed(verb, name string, err error) error {
	if apierrors.IsAlreadyExists(err) || failure.Gone(err, name) {
		err = failure.ErrStale
	}
	return failure.Blame(fmt.Errorf("%s %s: %w", verb, name, err))
}
