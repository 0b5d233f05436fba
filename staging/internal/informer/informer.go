// Package informer is a shared informer for a process that has hundreds of them.
//
// It is made of client-go's reflector and indexer. client-go's own informer puts a queue between the two, and gives
// each handler two goroutines and a buffer, which grows to hold the whole cache and never shrinks. Here the reflector
// writes to the indexer, and all handlers read one linked list of events. There is no resync.
package informer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// These are the reflector's own pauses between lists, which it applies only in a loop that hides its errors.
var relistBackoff = wait.Backoff{
	Duration: 800 * time.Millisecond, Cap: 30 * time.Second, Steps: 38, Factor: 2, Jitter: 1,
}

const relistBackoffReset = 2 * time.Minute

var (
	errStopped = errors.New("the informer has stopped")
	errFixed   = errors.New("that is set when the informer is made")
)

// Config is what an informer needs.
type Config struct {
	Source cache.ListerWatcher
	// Example has the type of the source's objects.
	Example runtime.Object
	// Indexer holds them. Nobody else may write to it.
	Indexer cache.Indexer
	// Transform sees each object first. It may also see its own results.
	Transform cache.TransformFunc
	// OnAdvance is called whenever the indexer has changed, or only its version has.
	OnAdvance func()
	// OnError is called when a list or a watch has failed.
	OnError cache.WatchErrorHandlerWithContext
}

// Informer implements cache.SharedIndexInformer.
type Informer struct {
	config    Config
	reflector *cache.Reflector
	synced    milestone

	// grown is signalled for each event. Its lock also guards each change to the indexer, so that the two agree.
	grown   sync.Cond
	tail    *event
	stopped bool
}

// New returns an informer that has not started.
func New(config Config) *Informer {
	name := fmt.Sprintf("%T", config.Example)
	i := &Informer{config: config, synced: newMilestone(name), grown: sync.Cond{L: new(sync.Mutex)}, tail: &event{}}
	i.reflector = cache.NewReflectorWithOptions(
		config.Source,
		config.Example,
		writer{i},
		cache.ReflectorOptions{Name: name},
	)
	return i
}

// RunWithContext keeps the indexer current until ctx ends.
func (i *Informer) RunWithContext(ctx context.Context) {
	pauses := relistBackoff.DelayWithReset(clock.RealClock{}, relistBackoffReset)
	_ = pauses.Until(ctx, true, true, func(ctx context.Context) (bool, error) { // it only fails when ctx ends
		if err := i.reflector.ListAndWatchWithContext(ctx); err != nil {
			i.config.OnError(ctx, i.reflector, err)
		}
		return false, nil
	})
	i.grown.L.Lock()
	defer i.grown.L.Unlock()
	i.stopped = true
	i.grown.Broadcast()
}

// Run is RunWithContext for a channel.
func (i *Informer) Run(stop <-chan struct{}) { i.RunWithContext(wait.ContextForChannel(stop)) }

// IsStopped reports whether RunWithContext has returned.
func (i *Informer) IsStopped() bool {
	i.grown.L.Lock()
	defer i.grown.L.Unlock()
	return i.stopped
}

// HasSynced reports whether the indexer has the first list.
func (i *Informer) HasSynced() bool { return i.synced.HasSynced() }

// HasSyncedChecker is HasSynced for waiting.
func (i *Informer) HasSyncedChecker() cache.DoneChecker { return i.synced }

// LastSyncResourceVersion is where the next watch would begin.
func (i *Informer) LastSyncResourceVersion() string { return i.reflector.LastSyncResourceVersion() }

// GetStore returns the indexer.
func (i *Informer) GetStore() cache.Store { return i.config.Indexer }

// GetIndexer returns the indexer.
func (i *Informer) GetIndexer() cache.Indexer { return i.config.Indexer }

// AddIndexers may be called at any time.
func (i *Informer) AddIndexers(indexers cache.Indexers) error {
	return i.config.Indexer.AddIndexers(indexers)
}

// GetController returns the informer itself.
func (i *Informer) GetController() cache.Controller { return i }

// SetTransform fails: see Config.
func (*Informer) SetTransform(cache.TransformFunc) error { return errFixed }

// SetWatchErrorHandler fails: see Config.
func (*Informer) SetWatchErrorHandler(cache.WatchErrorHandler) error { return errFixed }

// SetWatchErrorHandlerWithContext fails: see Config.
func (*Informer) SetWatchErrorHandlerWithContext(cache.WatchErrorHandlerWithContext) error {
	return errFixed
}

// milestone is a cache.DoneChecker.
type milestone struct {
	name    string
	reached chan struct{}
}

func newMilestone(name string) milestone { return milestone{name: name, reached: make(chan struct{})} }

func (m milestone) Name() string                        { return m.name }
func (m milestone) Done() <-chan struct{}               { return m.reached }
func (m milestone) HasSynced() bool                     { return cache.IsDone(m) }
func (m milestone) HasSyncedChecker() cache.DoneChecker { return m }
