package endpointslice

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (w *world) disturb(random *rand.Rand) {
	spec := &w.service.Spec
	switch n := random.IntN(40); random.IntN(12) {
	case 0:
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}[:1+n%2]
	case 1:
		spec.TrafficDistribution = optional([]string{"", "PreferSameZone", "PreferSameNode"}[n%3])
	case 2:
		w.service.Annotations = map[string]string{corev1.AnnotationTopologyMode: []string{"", "Auto", "Auto"}[n%3]}
	case 3:
		w.nodes = zones([]int64{1 + random.Int64N(3), 1 + random.Int64N(3), 1 + random.Int64N(3)}[:2+min(n%4, 1)]...)
	default:
		pod := newPod(fmt.Sprint("pod-", n), n)
		w.pods = slices.DeleteFunc(w.pods, func(p *podcache.Pod) bool { return p.Name == pod.Name })
		pod.Ready, pod.NodeName = random.IntN(5) > 0, "node-"+string("xyz"[random.IntN(3)])
		if pod.Ports[0].Number += random.Int32N(2); random.IntN(4) > 0 {
			w.pods = append(w.pods, pod)
		}
	}
}

// content is what the slices say, apart from packing and hints.
func content(all []*discoveryv1.EndpointSlice) (lines []string) {
	for _, slice := range all {
		for _, e := range slice.Endpoints {
			lines = append(lines, fmt.Sprint(e.TargetRef.Name, e.Addresses, *slice.Ports[0].Port, *e.Conditions.Ready, ptr.Deref(e.Zone, "")))
		}
	}
	slices.Sort(lines)
	return lines
}

func (w *world) checkSync(random *rand.Rand) error {
	inputs := slices.Clone(w.slices)
	var copies []*discoveryv1.EndpointSlice
	for _, slice := range inputs {
		copies = append(copies, slice.DeepCopy())
	}
	w.sync()
	if !reflect.DeepEqual(inputs, copies) {
		return fmt.Errorf("it changed its input from %s to %s", spell(copies), spell(inputs))
	}
	fresh := world{observed: w.observed}
	fresh.slices = nil
	if fresh.sync(); !slices.Equal(content(fresh.slices), content(w.slices)) {
		return fmt.Errorf("history has left a trace: want %v, have %v", content(fresh.slices), content(w.slices))
	}
	if slices.ContainsFunc(w.slices, func(s *discoveryv1.EndpointSlice) bool { return len(s.Endpoints) > w.limit }) {
		return fmt.Errorf("a slice is too large: %s", spell(w.slices))
	}
	for _, slice := range w.slices {
		random.Shuffle(len(slice.Endpoints), reflect.Swapper(slice.Endpoints))
	}
	random.Shuffle(len(w.slices), reflect.Swapper(w.slices))
	random.Shuffle(len(w.pods), reflect.Swapper(w.pods))
	if again := plan(w.observed); again.writes() {
		return fmt.Errorf("it is not at rest: %s, with hints %v", again, hintsByZone(w.slices))
	}
	return nil
}

func TestOneSyncSettlesAnyHistory(t *testing.T) {
	for seed := range uint64(40) {
		w, random := newWorld(), rand.New(rand.NewPCG(seed, 0))
		for round := range 25 {
			for range 1 + random.IntN(8) {
				w.disturb(random)
			}
			if err := w.checkSync(random); err != nil {
				t.Fatalf("Seed %d, round %d: %v", seed, round, err)
			}
		}
	}
}
