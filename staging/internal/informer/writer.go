package informer

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

// writer is the reflector's store. It changes the indexer, and adds an event for each change.
type writer struct{ *Informer }

func (w writer) Transformer() cache.TransformFunc { return w.config.Transform }

func (w writer) Add(obj any) error { return w.Update(obj) }

func (w writer) Update(obj any) error {
	obj, err := w.config.Transform(obj)
	if err != nil {
		return err
	}
	return w.write(func(indexer cache.Indexer) error {
		old, _, err := indexer.Get(obj)
		if err == nil {
			w.append(event{old: old, current: obj})
			err = indexer.Update(obj)
		}
		return err
	})
}

func (w writer) Delete(obj any) error {
	obj, err := w.config.Transform(obj)
	if err != nil {
		return err
	}
	return w.write(func(indexer cache.Indexer) error {
		w.append(event{old: obj})
		return indexer.Delete(obj)
	})
}

func (w writer) Bookmark(version string) error {
	w.config.Indexer.Bookmark(version)
	w.config.OnAdvance()
	return nil
}

func (writer) Resync() error { return nil }

func (w writer) Replace(list []any, version string) (err error) {
	for i := range list {
		if list[i], err = w.config.Transform(list[i]); err != nil {
			return err
		}
	}
	return w.write(func(indexer cache.Indexer) error {
		if w.HasSynced() {
			if err := w.appendDifferences(indexer, list); err != nil {
				return err
			}
			return indexer.Replace(list, version)
		}
		if err := indexer.Replace(list, version); err != nil {
			return err
		}
		w.append(event{firstList: &list})
		close(w.synced.reached)
		return nil
	})
}

// appendDifferences adds the events that lead from the indexer's objects to a later list, the deletions first.
func (w writer) appendDifferences(indexer cache.Indexer, list []any) error {
	unlisted := sets.New(indexer.ListKeys()...)
	changes := make([]event, len(list))
	for i, obj := range list {
		key, err := cache.MetaNamespaceKeyFunc(obj)
		if err != nil {
			return err
		}
		unlisted.Delete(key)
		old, _, _ := indexer.GetByKey(key) // it cannot fail
		changes[i] = event{old: old, current: obj}
	}
	for key := range unlisted {
		old, _, _ := indexer.GetByKey(key)
		w.append(event{old: cache.DeletedFinalStateUnknown{Key: key, Obj: old}})
	}
	for _, change := range changes {
		w.append(change)
	}
	return nil
}

// write holds the lock, so no handler gets an event before the indexer shows it.
func (w writer) write(change func(cache.Indexer) error) error {
	defer w.config.OnAdvance()
	defer w.grown.Broadcast()
	w.grown.L.Lock()
	defer w.grown.L.Unlock()
	return change(w.config.Indexer)
}

func (w writer) append(e event) {
	e.next = &event{}
	*w.tail = e
	w.tail = e.next
}
