package podcontrol

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// maxBatch is few enough requests to finish in the moment that a leader has for handing over.
const maxBatch = 64

// inBatches makes n writes in batches that double from the first size. It stops after
// a batch with an error, unless that is isolated: no reason to think that the others will fail.
func inBatches(
	stopping <-chan struct{}, n, size int, isolated func(error) bool, write func(i int) (*podcache.Pod, error),
) (written []*podcache.Pod, _ error) {
	var mu sync.Mutex
	var fatal, passed error
	for next := 0; next < n && fatal == nil; next, size = next+size, min(2*size, maxBatch) {
		select {
		case <-stopping:
			return written, passed
		default:
		}
		var batch sync.WaitGroup
		for i := next; i < min(next+size, n); i++ {
			batch.Go(func() {
				pod, err := write(i)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case err == nil:
					written = append(written, pod)
				case isolated(err):
					passed = cmp.Or(passed, err)
				default:
					fatal = cmp.Or(fatal, err)
				}
			})
		}
		batch.Wait()
	}
	return written, cmp.Or(fatal, passed)
}

// Replace puts newer versions in the place of pods of the same name.
func Replace(pods, newer []*podcache.Pod) []*podcache.Pod {
	names := sets.New[string]()
	for _, pod := range newer {
		names.Insert(pod.Name)
	}
	return append(slices.DeleteFunc(pods, func(pod *podcache.Pod) bool { return names.Has(pod.Name) }), newer...)
}
