package informers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/informer"
)

// Cache is an informer with its users. The set's lock guards its fields.
type Cache struct {
	cache.SharedIndexInformer
	set *Set
	key Key
	// server and isolated do not change once the cache has started.
	server   Server
	isolated bool

	// borrowers are among the users.
	users, borrowers int
	// released is set when the last user has gone.
	released atomic.Bool
	stop     context.CancelFunc
	err      error
	// recovered is when err last became nil.
	recovered time.Time

	// newest is the newest write that the watch has delivered.
	newest atomic.Pointer[write]
	// interrupted is set from when the watch breaks until the server's history is checked.
	interrupted bool
	// resumption is what that check has found. It holds until the next watch is open.
	resumption resumption
	progress   progress
	catchUpErr error
	// nextList belongs to runCatchUps.
	nextList time.Time

	// inspectors see each object before the transform does. The slice is replaced, never changed.
	inspectors atomic.Pointer[[]*Inspector]
}

// Inspector sees an object as the server sent it, managed fields and all. It must not keep or change it.
type Inspector func(metav1.Object)

func (s *Set) newCache(key Key, build Build) *Cache {
	c := &Cache{set: s, key: key, server: s.server}
	c.inspectors.Store(new([]*Inspector))
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	source := build(indexer)
	c.SharedIndexInformer = informer.New(informer.Config{
		Source: source.ListerWatcher, Example: source.Example, Indexer: indexer,
		OnAdvance: c.progress.changed.Broadcast, OnError: c.onWatchError,
		Transform: func(obj any) (any, error) {
			if object, ok := obj.(metav1.Object); ok {
				c.noteWrite(object)
				for _, inspect := range *c.inspectors.Load() {
					(*inspect)(object)
				}
			}
			return source.Transform(obj)
		},
	})
	return c
}

// AddIndexers skips the names that exist, so that a start function can run twice.
func (c *Cache) AddIndexers(indexers cache.Indexers) error {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	missing := maps.Clone(indexers)
	for name := range c.GetIndexer().GetIndexers() {
		delete(missing, name)
	}
	if len(missing) == 0 {
		return nil
	}
	return c.SharedIndexInformer.AddIndexers(missing)
}

func (c *Cache) start() {
	if c.stop != nil {
		return
	}
	ctx, stop := context.WithCancel(klog.NewContext(context.Background(), c.set.logger))
	c.stop = stop
	c.progress.advanceTo(time.Now(), 0) // the first list is consistent
	go c.runInTurn(context.WithValue(ctx, informerKey{}, c))
	go func() {
		select {
		case <-c.HasSyncedChecker().Done():
			c.set.changes.Broadcast()
			c.runCatchUps(ctx)
		case <-ctx.Done():
		}
	}()
}

func (c *Cache) onWatchError(ctx context.Context, reflector *cache.Reflector, err error) {
	if ctx.Err() != nil {
		return
	}
	cache.DefaultWatchErrorHandler(ctx, reflector, err)
	routine := apierrors.IsResourceExpired(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !routine {
		c.report(err)
	}
}

func (c *Cache) report(err error) {
	if err != nil {
		err = fmt.Errorf("cannot watch %s: %w", c.key.Resource.GroupResource(), err)
	}
	c.progress.setBroken(err != nil)
	c.set.mu.Lock()
	changed := err != nil || c.err != nil
	if c.err = err; changed && err == nil {
		c.recovered = time.Now()
	}
	c.set.mu.Unlock()
	if changed {
		c.set.changes.Broadcast()
	}
}
