// Package update writes objects by an update, which is all that many controllers' roles allow.
package update

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// Client reads and writes one built-in resource.
type Client[T resource.Object] struct {
	REST     rest.Interface
	Resource string
	// NewerServer is set if the API server may have fields that T lacks. An update of a T would drop them.
	NewerServer bool
}

// Get reads an object live. It returns nil if there is none.
func (c Client[T]) Get(ctx context.Context, key cache.ObjectName) (T, error) {
	live, err := c.do(ctx, c.address(c.REST.Get(), key))
	if err != nil && !apierrors.IsNotFound(err) {
		return live, fmt.Errorf("reading %s %s: %w", c.Resource, key, err)
	}
	return live, nil
}

// Update changes old into edited, and fails with a conflict unless old is still current.
func (c Client[T]) Update(ctx context.Context, old, edited T, subresource ...string) (T, error) {
	updated, err := c.put(ctx, old, edited, subresource)
	return updated, failure.StaleIfGone(err, old.GetName())
}

func (c Client[T]) put(ctx context.Context, old, edited T, subresource []string) (T, error) {
	request := c.address(c.REST.Put(), cache.MetaObjectToName(old)).SubResource(subresource...)
	if !c.NewerServer {
		return c.do(ctx, request.Body(edited))
	}
	body, err := c.editRaw(ctx, old, edited)
	if err != nil {
		var none T
		return none, err
	}
	return c.do(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
}

// editRaw applies the difference, which holds old's resource version, to the server's own JSON.
func (c Client[T]) editRaw(ctx context.Context, old, edited T) ([]byte, error) {
	patch, err := resource.MergePatch(old, edited)
	if err != nil {
		return nil, err
	}
	result := c.address(c.REST.Get(), cache.MetaObjectToName(old)).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	live, _ := result.Raw()
	return jsonpatch.MergePatch(live, patch)
}

// SetFinalizer adds or removes a finalizer of this version of obj.
func (c Client[T]) SetFinalizer(ctx context.Context, obj T, finalizer string, present bool) error {
	edited := obj.DeepCopyObject().(T)
	finalizers := slices.DeleteFunc(edited.GetFinalizers(), func(name string) bool { return name == finalizer })
	if present {
		finalizers = append(finalizers, finalizer)
	}
	edited.SetFinalizers(finalizers)
	if _, err := c.Update(ctx, obj, edited); err != nil {
		return fmt.Errorf("changing the finalizers of %s: %w", obj.GetName(), err)
	}
	return nil
}

func (c Client[T]) address(request *rest.Request, key cache.ObjectName) *rest.Request {
	return request.UseProtobufAsDefault().
		NamespaceIfScoped(key.Namespace, key.Namespace != "").Resource(c.Resource).Name(key.Name)
}

func (Client[T]) do(ctx context.Context, request *rest.Request) (T, error) {
	answer := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	if err := request.Do(ctx).Into(answer); err != nil {
		var none T
		return none, err
	}
	return answer, nil
}
