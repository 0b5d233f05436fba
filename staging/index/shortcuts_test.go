package index

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

func TestShortcutsAgreeWithAScanAndSpareIt(t *testing.T) {
	forSeeds(t, func(t *testing.T, w world) { //nolint:thelper // this is the test itself
		informer, all := newInformer(), map[cache.ObjectName]map[string]string{}
		index, err := NewByLabels(informer)
		change := func() {
			name, tier := cache.NewObjectName(w.pick("a", "b"), fmt.Sprint(w.IntN(2*longDetour))), "web"
			if w.IntN(50) == 0 {
				tier = "batch"
			}
			if all[name] = map[string]string{"tier": tier}; err == nil {
				err = informer.GetStore().Update(newObject(name, all[name]))
			}
			if w.IntN(10) == 0 && err == nil {
				delete(all, name)
				err = informer.GetStore().Delete(newObject(name, nil))
			}
		}
		// check returns how many objects the selector was tried on.
		check := func(namespace, expression string) int {
			selector, parseErr := labels.Parse(expression)
			if err != nil || parseErr != nil {
				t.Fatal(err, parseErr)
			}
			want := sets.New[cache.ObjectName]()
			for name, set := range all {
				if name.Namespace == namespace && selector.Matches(labels.Set(set)) {
					want.Insert(name)
				}
			}
			var have []cache.ObjectName
			tries := 0
			for _, obj := range index.Matching(namespace, countingSelector{selector, &tries}) {
				have = append(have, cache.MetaObjectToName(obj))
			}
			wantNames(t, have, want)
			return tries
		}

		for range 12 * longDetour {
			change()
		}
		for round := range 20 {
			// The first round learns that the namespaces are large, and the second makes the shortcuts.
			if tries := check("a", "tier notin (web)") + check("b", "tier notin (web)"); round > 1 && tries > 0 {
				t.Fatalf("Round %d tried %d objects", round, tries)
			}
			check("a", "tier notin (batch)")
			for range 100 {
				change()
			}
		}
		if made := len(index.shortcuts.added); made != 2 {
			t.Errorf("%d shortcuts were made, although one selector matches most objects", made)
		}
		for i := range 2 * maxShortcuts {
			check("a", fmt.Sprintf("tier notin (web,x%d)", i))
		}
		if made := len(index.shortcuts.added); made != maxShortcuts {
			t.Errorf("%d shortcuts were made", made)
		}
	})
}
