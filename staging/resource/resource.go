// Package resource pairs one resource's cache with its client, so that built-in
// and custom resources are read and written in the same way.
package resource

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// Object is a pointer to an API type.
type Object interface {
	comparable
	metav1.Object
	runtime.Object
}

// Client is the part of a generated client that controllers use.
type Client[T Object] interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions) (T, error)
	Create(ctx context.Context, obj T, opts metav1.CreateOptions) (T, error)
	Patch(ctx context.Context, name string, pt types.PatchType, data []byte, opts metav1.PatchOptions, subresources ...string) (T, error)
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// Handle is one resource's unfiltered cache, and its client for each namespace.
type Handle[T Object] struct {
	Informer cache.TypedSharedIndexInformer[T]
	Client   func(namespace string) Client[T]
}

// NewHandle pairs an informer with a generated client, such as CoreV1().Services.
func NewHandle[T Object, C Client[T]](informer cache.TypedSharedIndexInformer[T], client func(namespace string) C) *Handle[T] {
	return &Handle[T]{Informer: informer, Client: func(namespace string) Client[T] { return client(namespace) }}
}
