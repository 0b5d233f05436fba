package contract

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/history"
)

// namespacePattern finds the namespace of a run in an etcd key or the name of an object.
var namespacePattern = regexp.MustCompile(`\btest-[a-z0-9]{5}\b`)

// eventKind stands for any event among a run's changes. Events show that a manager is busy, but are no part of the state.
const eventKind = "Event"

// oracle keeps the true state of each run, and checks its invariants.
type oracle struct {
	mu   sync.Mutex
	runs map[string]*run
	// withStock is set while stock takes part.
	withStock bool
}

// admitStock lets stock take part until the test ends.
func (o *oracle) admitStock(t *testing.T) {
	t.Helper()
	set := func(withStock bool) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.withStock = withStock
	}
	set(true)
	t.Cleanup(func() { set(false) })
}

func (o *oracle) add(r *run) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.runs[r.space.Name] = r
}

func (o *oracle) remove(r *run) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.runs, r.space.Name)
}

// judge fails the test that a run belongs to, so that the report names the fault.
func (o *oracle) judge(change history.Change) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	meta := change.Object.(metav1.Object)
	owner := namespacePattern.FindString(meta.GetNamespace() + "/" + meta.GetName())
	for name, r := range o.runs {
		if name == owner || owner == "" && r.isShared(meta.GetName()) {
			o.judgeFor(r, change)
		}
	}
	return nil
}

func (o *oracle) judgeFor(r *run, change history.Change) {
	meta := change.Object.(metav1.Object)
	kind, namespace := change.Object.GetObjectKind().GroupVersionKind().Kind, meta.GetNamespace()
	if kind == eventKind {
		r.changes = append(r.changes, eventKind)
		return
	}
	if namespace == r.space.Name {
		namespace = ""
	}
	key := path.Join(kind, namespace, meta.GetName())
	old, current := r.state.objects[key], change.Object
	if r.state.objects[key] = current; change.Deleted {
		delete(r.state.objects, key)
		old, current = current, nil
	}
	r.changes = append(r.changes, key)

	state := r.state
	for _, other := range o.runs {
		if other != r {
			state.others = append(state.others, other.state)
		}
	}
	for promise, invariant := range r.Invariants {
		if err := invariant(state, old, current); err != nil {
			r.space.T.Errorf("%s broke %q with a write of %s in %s: %v", r.Controller, promise, key, r.space.Name, err)
		}
	}
}

// check returns an error until the run's latest step has had its outcome.
func (o *oracle) check(r *run) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.begun == 0 {
		return nil
	}
	step := r.Steps[r.begun-1]
	err := r.state.check(step.Want)
	if err == nil && !o.withStock {
		err = r.state.check(step.WantOfReeve)
	}
	if err != nil {
		return fmt.Errorf("%s in %s, after step %d: %w", r.Controller, r.space.Name, r.begun, err)
	}
	return nil
}

// takeChanges returns the objects of a run that were written since the last call.
func (o *oracle) takeChanges(r *run) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	changes := r.changes
	r.changes = nil
	return changes
}

func (o *oracle) objects(r *run) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(r.state.objects))
}
