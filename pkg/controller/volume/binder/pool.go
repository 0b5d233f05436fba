package binder

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// pool pairs free volumes with the claims that look for one. It hands each volume to one worker, and wakes one claim
// for each new volume. It may lag behind the caches: the volume's resource version decides who gets it.
type pool struct {
	mu   sync.Mutex
	free map[string]*corev1.PersistentVolume
	// byClass holds the free volumes by class and kind, each list in the order of compareFit.
	byClass map[string]map[kind][]*corev1.PersistentVolume

	waiting map[cache.ObjectName]waiter
	// lines holds the waiting claims by class, oldest first.
	lines map[string][]waiter
	// wokenFor has the volume for which a claim has been taken out of its line.
	wokenFor map[cache.ObjectName]string
}

// kind is what kindMismatch reads of a volume.
type kind struct {
	accessModes, attributesClass string
	mode                         corev1.PersistentVolumeMode
}

func kindOf(volume *corev1.PersistentVolume) kind {
	return kind{
		accessModes:     fmt.Sprint(volume.Spec.AccessModes),
		attributesClass: ptr.Deref(volume.Spec.VolumeAttributesClassName, ""),
		mode:            ptr.Deref(volume.Spec.VolumeMode, ""),
	}
}

type waiter struct {
	claim    *corev1.PersistentVolumeClaim
	selector labels.Selector
}

func (w waiter) selects(volume *corev1.PersistentVolume) bool {
	return w.selector.Matches(labels.Set(volume.Labels))
}

func compareAge(a, b waiter) int {
	return cmp.Or(a.claim.CreationTimestamp.Compare(b.claim.CreationTimestamp.Time),
		cmp.Compare(a.claim.Namespace, b.claim.Namespace), cmp.Compare(a.claim.Name, b.claim.Name))
}

func newPool() *pool {
	return &pool{
		free: map[string]*corev1.PersistentVolume{}, byClass: map[string]map[kind][]*corev1.PersistentVolume{},
		waiting: map[cache.ObjectName]waiter{}, lines: map[string][]waiter{}, wokenFor: map[cache.ObjectName]string{},
	}
}

// refresh replaces what the pool has under a name. It reads under its lock, or an older version could come last.
func (p *pool) refresh(name string, cached func() *corev1.PersistentVolume) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(name)
	volume := cached()
	if !free(volume) {
		return
	}
	class, itsKind := storagehelpers.GetPersistentVolumeClass(volume), kindOf(volume)
	if p.byClass[class] == nil {
		p.byClass[class] = map[kind][]*corev1.PersistentVolume{}
	}
	list := p.byClass[class][itsKind]
	i, _ := slices.BinarySearchFunc(list, volume, compareFit)
	p.free[name], p.byClass[class][itsKind] = volume, slices.Insert(list, i, volume)
}

func (p *pool) remove(name string) {
	volume, found := p.free[name]
	if !found {
		return
	}
	delete(p.free, name)
	class, itsKind := storagehelpers.GetPersistentVolumeClass(volume), kindOf(volume)
	kinds := p.byClass[class]
	i, _ := slices.BinarySearchFunc(kinds[itsKind], volume, compareFit)
	if kinds[itsKind] = slices.Delete(kinds[itsKind], i, i+1); len(kinds[itsKind]) == 0 {
		delete(kinds, itsKind)
	}
	if len(kinds) == 0 {
		delete(p.byClass, class)
	}
}

// take removes and returns the best free volume for a claim. If there is none, the claim joins its class' line.
func (p *pool) take(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	w, class := waiter{claim: claim, selector: selectorOf(claim)}, storagehelpers.GetPersistentVolumeClaimClass(claim)
	p.mu.Lock()
	defer p.mu.Unlock()
	var best *corev1.PersistentVolume
	for _, list := range p.byClass[class] {
		if volume := smallestFit(list, w); volume != nil && (best == nil || compareFit(volume, best) < 0) {
			best = volume
		}
	}
	if best != nil {
		p.remove(best.Name)
		return best
	}
	i, _ := slices.BinarySearchFunc(p.lines[class], w, compareAge)
	p.waiting[cache.MetaObjectToName(claim)], p.lines[class] = w, slices.Insert(p.lines[class], i, w)
	return nil
}

func smallestFit(ofOneKind []*corev1.PersistentVolume, w waiter) *corev1.PersistentVolume {
	if kindMismatch(ofOneKind[0], w.claim) != "" {
		return nil
	}
	first, _ := slices.BinarySearchFunc(ofOneKind, w.claim,
		func(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) int {
			return volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage())
		})
	if i := slices.IndexFunc(ofOneKind[first:], w.selects); i >= 0 {
		return ofOneKind[first+i]
	}
	return nil
}

// wake takes the oldest claim that a free volume fits out of its line, and returns it.
func (p *pool) wake(name string) (claim cache.ObjectName, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	volume, isFree := p.free[name]
	if !isFree {
		return claim, false
	}
	for _, w := range p.lines[storagehelpers.GetPersistentVolumeClass(volume)] {
		if mismatch(volume, w.claim) == "" && w.selects(volume) {
			claim = cache.MetaObjectToName(w.claim)
			p.leaveLine(claim)
			p.wokenFor[claim] = name
			return claim, true
		}
	}
	return claim, false
}

// leave forgets a claim whose sync begins. It returns the volume for which the claim was woken, or "".
func (p *pool) leave(claim cache.ObjectName) (wokenFor string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leaveLine(claim)
	wokenFor = p.wokenFor[claim]
	delete(p.wokenFor, claim)
	return wokenFor
}

func (p *pool) leaveLine(claim cache.ObjectName) {
	w, found := p.waiting[claim]
	if !found {
		return
	}
	delete(p.waiting, claim)
	class := storagehelpers.GetPersistentVolumeClaimClass(w.claim)
	i, _ := slices.BinarySearchFunc(p.lines[class], w, compareAge)
	if p.lines[class] = slices.Delete(p.lines[class], i, i+1); len(p.lines[class]) == 0 {
		delete(p.lines, class)
	}
}
