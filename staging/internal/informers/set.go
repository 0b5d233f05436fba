// Package informers shares informers among controllers, and runs each only
// while some controller uses it. client-go's factories cannot stop one.
package informers

import (
	"context"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/notify"
)

// Key identifies an informer. Equal keys share one.
type Key struct {
	Resource schema.GroupVersionResource
	Filter   Filter
	// Type is what the cache holds, since one resource can be cached in several forms.
	Type reflect.Type
}

// String is the same in every process whose informer gets the same events.
func (k Key) String() string {
	return strings.TrimRight(
		strings.Join([]string{k.Resource.GroupResource().String(), k.Filter.Namespace, k.Filter.Fields, k.Filter.Labels},
			";"),
		";",
	)
}

// Filter narrows what an informer caches. Its zero value lets everything in.
type Filter struct {
	Namespace string
	// Labels and Fields are selectors.
	Labels, Fields string
}

// Set holds the informers that are in use.
type Set struct {
	logger  klog.Logger
	server  Server
	changes *notify.Signal
	// firstLists has an element for each cache that is filling.
	firstLists chan struct{}

	mu        sync.Mutex
	informers map[Key]*Cache
	history   history
}

// NewSet returns a set that tells changes when an informer syncs, fails or
// recovers, and when all are discarded. The caller must Run it.
func NewSet(logger klog.Logger, server Server, changes *notify.Signal) *Set {
	return &Set{
		logger: logger, server: server, changes: changes,
		firstLists: make(chan struct{}, firstListsAtOnce), informers: map[Key]*Cache{},
	}
}

// Maintain calls start with a new scope, and again each time that the caches
// are discarded, until ctx ends. The context of each call ends with its scope.
func (s *Set) Maintain(ctx context.Context, start func(context.Context, *Scope) error) error {
	for ctx.Err() == nil {
		scope := s.NewScope()
		scopeCtx, stop := context.WithCancel(ctx)
		err := start(scopeCtx, scope)
		if err == nil {
			scope.Start()
			s.changes.Wait(ctx, scope.Discarded)
		}
		stop()
		scope.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
