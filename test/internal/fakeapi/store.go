package fakeapi

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// entry is one version of an object. It is held encoded, which spares the collector of the process that measures.
type entry struct {
	name    cache.ObjectName
	version string
	labels  labels.Set
	encoded []byte
}

type event struct {
	kind watch.EventType
	*entry
}

// watcher gets the events of the entries that it wants.
type watcher struct {
	wants  func(*entry) bool
	events chan event
	done   <-chan struct{}
}

// store holds one kind.
type store struct {
	kind     schema.GroupVersionKind
	resource schema.GroupVersionResource

	mu       sync.Mutex
	version  int
	entries  map[string]*entry
	watchers []watcher
}

func (s *store) get(name cache.ObjectName) (*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.entries[name.String()]; found != nil {
		return found, nil
	}
	return nil, apierrors.NewNotFound(s.resource.GroupResource(), name.Name)
}

// put creates obj if it has no version, and otherwise replaces that version.
func (s *store) put(obj runtime.Object) (*entry, error) {
	meta, kind := obj.(metav1.Object), watch.Modified
	if meta.GetResourceVersion() == "" {
		kind = watch.Added
		meta.SetUID(uuid.NewUUID())
		meta.SetGeneration(1)
		meta.SetCreationTimestamp(metav1.Now())
		if meta.GetName() == "" {
			meta.SetName(meta.GetGenerateName() + rand.String(5))
		}
	}
	name := cache.MetaObjectToName(meta)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch old := s.entries[name.String()]; {
	case kind == watch.Added && old != nil:
		return nil, apierrors.NewAlreadyExists(s.resource.GroupResource(), name.Name)
	case kind == watch.Modified && (old == nil || old.version != meta.GetResourceVersion()):
		return nil, apierrors.NewConflict(s.resource.GroupResource(), name.Name, errModified)
	}
	s.version++
	meta.SetResourceVersion(strconv.Itoa(s.version))
	written := s.newEntry(obj)
	s.entries[name.String()] = written
	s.watchers = slices.DeleteFunc(s.watchers, func(w watcher) bool { return !w.send(event{kind, written}) })
	return written, nil
}

func (s *store) newEntry(obj runtime.Object) *entry {
	meta := obj.(metav1.Object)
	obj.GetObjectKind().SetGroupVersionKind(s.kind)
	return &entry{name: cache.MetaObjectToName(meta), version: meta.GetResourceVersion(), labels: meta.GetLabels(), encoded: encode(obj)}
}

// send reports whether the watcher is still there.
func (w watcher) send(e event) bool {
	if w.wants(e.entry) {
		select {
		case w.events <- e:
		case <-w.done:
		}
	}
	select {
	case <-w.done:
		return false
	default:
		return true
	}
}

// subscribe returns what w wants of the present entries, by name as a real server does, and their version.
func (s *store) subscribe(w watcher) ([]*entry, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(s.watchers, w)
	wanted := maps.Clone(s.entries)
	maps.DeleteFunc(wanted, func(_ string, e *entry) bool { return !w.wants(e) })
	var entries []*entry
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		entries = append(entries, wanted[key])
	}
	return entries, strconv.Itoa(s.version)
}
