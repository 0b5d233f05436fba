// Package informers shares informers among controllers, and runs each only
// while some controller uses it. client-go's factories cannot stop one.
package informers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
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

// Filter narrows what an informer caches. Its zero value lets everything in.
type Filter struct {
	Namespace string
	// Labels and Fields are selectors.
	Labels, Fields string
	// Omitted is the path of a field that is left out of each object.
	Omitted string
}

// Set holds the informers that are in use.
type Set struct {
	logger  klog.Logger
	changes *notify.Signal

	mu        sync.Mutex
	informers map[Key]*shared
}

// NewSet returns a set that tells changes when an informer syncs, fails or recovers.
func NewSet(logger klog.Logger, changes *notify.Signal) *Set {
	return &Set{logger: logger, changes: changes, informers: map[Key]*shared{}}
}

// shared is an informer with its users. The set's lock guards its fields.
type shared struct {
	cache.SharedIndexInformer
	set *Set
	key Key

	users   int
	started time.Time
	stop    context.CancelFunc
	err     error
	// recovered is when err last became nil.
	recovered time.Time
}

// AddIndexers skips the names that exist, so that a start function can run twice.
func (s *shared) AddIndexers(indexers cache.Indexers) error {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	missing := maps.Clone(indexers)
	for name := range s.GetIndexer().GetIndexers() {
		delete(missing, name)
	}
	if len(missing) == 0 {
		return nil
	}
	return s.SharedIndexInformer.AddIndexers(missing)
}

func (s *shared) start() {
	if s.stop != nil {
		return
	}
	ctx := klog.NewContext(context.WithValue(context.Background(), informerKey{}, s), s.set.logger)
	ctx, s.stop = context.WithCancel(ctx)
	s.started = time.Now()
	// The only error is that the informer has started, which it has not.
	_ = s.SetWatchErrorHandlerWithContext(s.onWatchError)
	go s.RunWithContext(ctx)
	go func() {
		select {
		case <-s.HasSyncedChecker().Done():
			s.set.changes.Broadcast()
		case <-ctx.Done():
		}
	}()
}

func (s *shared) onWatchError(ctx context.Context, reflector *cache.Reflector, err error) {
	if ctx.Err() != nil {
		return
	}
	cache.DefaultWatchErrorHandler(ctx, reflector, err)
	routine := apierrors.IsResourceExpired(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !routine {
		s.report(err)
	}
}

func (s *shared) report(err error) {
	if err != nil {
		err = fmt.Errorf("cannot watch %s: %w", s.key.Resource.GroupResource(), err)
	}
	s.set.mu.Lock()
	changed := err != nil || s.err != nil
	if s.err = err; changed && err == nil {
		s.recovered = time.Now()
	}
	s.set.mu.Unlock()
	if changed {
		s.set.changes.Broadcast()
	}
}

// DropManagedFields is a transform. No controller reads managedFields, and the
// API server keeps them when an update leaves them out.
func DropManagedFields(obj any) (any, error) {
	if accessor, err := meta.Accessor(obj); err == nil && accessor.GetManagedFields() != nil {
		accessor.SetManagedFields(nil)
	}
	return obj, nil
}
