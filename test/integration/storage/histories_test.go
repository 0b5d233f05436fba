package storage

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// player makes one seeded history. Its steps do not depend on what has become of earlier ones, so many find nothing to do.
type player struct {
	world
	random *rand.Rand
	// contended has all claims compete for the same volumes, and so makes the outcome a matter of timing.
	contended bool
	serial    int
	volumes   []string
	played    []string
	// sideline is played beside the steps of each burst.
	sideline sideline
	// mends end the troubles of the present round.
	mends []func()
	// afterWrite is called after each write that the history tries.
	afterWrite func()
}

func (r *rig) newPlayers(t *testing.T, contended bool) (players []*player) {
	t.Helper()
	first := harness.Setting(t, "SEED", 1)
	for seed := first; seed < first+harness.Setting(t, "HISTORIES", 4); seed++ {
		p := &player{world: r.newWorld(t, "a", "b"), random: rand.New(rand.NewPCG(seed, 0)), contended: contended}
		p.afterWrite = func() {}
		p.sideline = []sideline{&classChanges{p}, &recycling{player: p}, &jobs{player: p}}[seed%3]
		players = append(players, p)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("SEED=%d in %s: %s", seed, p.Name, strings.Join(p.played, "; "))
			}
		})
	}
	return players
}

func (p *player) pick(options ...string) string { return options[p.random.IntN(len(options))] }

func (p *player) note(format string, args ...any) {
	p.played = append(p.played, fmt.Sprintf(format, args...))
}

func (p *player) tryCreate(object, fields string) {
	p.note("create %s %s", object, fields)
	defer p.afterWrite()
	if err := p.TryCreate(
		p.expand(object),
		p.expand(fields),
	); err != nil &&
		!strings.Contains(err.Error(), "already exists") {
		p.T.Fatal(err)
	}
}

func (p *player) tryDelete(kind, name string, options metav1.DeleteOptions) {
	p.note("delete %s/%s", kind, name)
	defer p.afterWrite()
	_ = p.Resource(kind).Delete(p.T.Context(), p.expand(name), options)
}

// tryPatch returns nil if the object is gone, or cannot take the patch in its present state.
func (p *player) tryPatch(kind, name, patch string, subresource ...string) *unstructured.Unstructured {
	p.note("patch %s/%s %s", kind, name, patch)
	defer p.afterWrite()
	patched, _ := p.Resource(kind).
		Patch(p.T.Context(), p.expand(name), types.MergePatchType, []byte(p.expand(patch)), metav1.PatchOptions{}, subresource...)
	return patched
}

func (p *player) finish(pod string) {
	p.tryPatch("Pod", pod, `{"status":{"phase":"Succeeded"}}`, "status")
}

func (p *player) staticClass(claim string) string {
	if p.contended {
		return "$NS"
	}
	return "$NS-" + claim
}

// size is never the same twice.
func (p *player) size() string {
	p.serial++
	return fmt.Sprint(1000*(1+p.random.IntN(3))+p.serial, "Mi")
}

func (p *player) withModes(fields string) string {
	return strings.Replace(
		fields,
		"ReadWriteOnce",
		p.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce, ReadWriteMany"),
		1,
	)
}

// isDeletedUnbound reports whether only a pod keeps a claim that has no volume.
func (p *player) isDeletedUnbound(claim string) bool {
	state := p.Read("PersistentVolumeClaim/"+claim, deleting+"/{.spec.volumeName}")
	return state != "/" && strings.HasSuffix(state, "/")
}

func (p *player) addVolume(claim string) {
	// An intended difference, after which no two histories could be compared: stock would bind it, and Reeve does not.
	if !p.contended && p.isDeletedUnbound(claim) {
		return
	}
	size := p.size()
	name := fmt.Sprint("v", p.serial)
	p.volumes = append(p.volumes, "$NS-"+name)
	source := p.pick(csi(name), csi(name)+", persistentVolumeReclaimPolicy: Delete", objects.ISCSI("$NS-"+name))
	p.tryCreate("PersistentVolume/$NS-"+name, p.withModes(objects.Volume(p.staticClass(claim), size, source)))
}

func (p *player) addClaim(claim string) {
	p.tryCreate(
		"PersistentVolumeClaim/"+claim,
		p.withModes(objects.Claim(p.pick(p.staticClass(claim), "$NS-dynamic"), p.size(), "")),
	)
}

// begin gives the history something to lose.
func (p *player) begin() {
	for _, claim := range []string{"p", "q"} {
		p.addVolume(claim)
		p.addClaim(claim)
		p.tryCreate("Pod/"+claim+"0", podOn("a", objects.Mounting(claim)))
	}
}

func (p *player) step() {
	claim := p.pick("p", "q")
	pod, node := claim+p.pick("0", "1"), p.pick("a", "b")
	switch roll := p.random.IntN(20); {
	case roll < 2:
		p.addVolume(claim)
	case roll < 5:
		p.addClaim(claim)
	case roll < 7:
		p.tryDelete("PersistentVolumeClaim", claim, metav1.DeleteOptions{})
	case roll < 8:
		p.tryDelete("PersistentVolume", p.pick(p.volumes...), metav1.DeleteOptions{})
	case roll < 14:
		p.tryCreate("Pod/"+pod, podOn(node, objects.Mounting(claim)))
	case roll < 17:
		p.tryDelete("Pod", pod, metav1.DeleteOptions{})
	case roll < 19:
		p.tryDelete("Pod", pod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	default:
		p.finish(pod)
	}
}

// burst takes some steps without waiting, and may then make trouble at a Node until the round ends.
func (p *player) burst() {
	if node := p.pick("a", "b"); p.random.IntN(3) == 0 {
		trouble := fakestorage.Trouble(
			p.pick(string(fakestorage.SilentAttacher), string(fakestorage.FailingAttacher), string(fakestorage.FrozenKubelet)),
		)
		p.note("%s at %s", trouble, node)
		p.mends = append(p.mends, p.cause(trouble, node))
	}
	p.sideline.step()
	for range 5 {
		p.step()
	}
}

// fence does what node repair does to a dead machine, which comes back when the round ends.
func (p *player) fence() {
	node := p.pick("a", "b")
	p.note("fence %s", node)
	powerOn := p.cause(fakestorage.PoweredOff, node)
	p.patch("Node/$NS-"+node, outOfService)
	harness.Must(
		p.T,
		p.Client.CoreV1().
			Pods(p.Name).
			DeleteCollection(p.T.Context(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))},
				metav1.ListOptions{FieldSelector: p.expand("spec.nodeName=$NS-" + node)}),
	)
	p.mends = append(p.mends, func() {
		p.settle()
		p.patch("Node/$NS-"+node, "spec: {taints: []}")
		powerOn()
	})
}

func (p *player) endRound() {
	for _, mend := range p.mends {
		mend()
	}
	p.mends = nil
	p.note("settle")
}

// testHistories plays all histories side by side. Each round has one fault, and $PASSES says how often each comes.
func (r *rig) testHistories(t *testing.T) {
	d, players := startReeve(t, "running", noElection), r.newPlayers(t, true)
	each := func(do func(*player)) {
		for _, p := range players {
			do(p)
		}
	}
	play := func() {
		each((*player).burst)
		r.quiet(t)
	}
	round := func(name string, fault func()) {
		each(func(p *player) { p.note("-- %s", name) })
		fault()
		each((*player).endRound)
		each(func(p *player) { p.settle() })
	}
	random := rand.New(rand.NewPCG(harness.Setting(t, "SEED", 1), 1))
	watched := []string{
		"pods",
		"nodes",
		"persistentvolumes",
		"persistentvolumeclaims",
		"volumeattachments",
		"resourceclaims",
	}

	round("begin", func() { each(func(p *player) { p.begin(); p.sideline.begin() }) })
	for range harness.Setting(t, "PASSES", 1) {
		for _, resource := range watched {
			round("late "+resource, func() {
				defer d.Hold(resource)()
				play()
			})
		}
		round("lost replies and a dead machine", func() {
			d.loseReplies(rand.New(rand.NewPCG(random.Uint64(), 0)), watched)
			each((*player).burst)
			each((*player).fence)
		})
		round("a kill", func() {
			each((*player).stallScrub)
			d.stopAfter(1 + random.IntN(8))
			play()
			d.Kill()
			d = startReeve(t, "running", noElection)
		})
		round("a change of leader", func() {
			d.Stop(t)
			leader := startReeve(t, "running", "--leader-elect-retry-period=500ms")
			d = startReeve(t, "standby", "--leader-elect-retry-period=500ms")
			defer d.Hold(watched[random.IntN(len(watched))])()
			each((*player).burst)
			leader.Stop(t)
			play()
		})
		r.quiet(t)
		d.Stop(t)
		mark := env.Mark(t)
		d = startReeve(t, "running", noElection)
		r.wantSilence(t, mark, "at rest")
	}
	round("end", func() { each((*player).removeFinishedJobs) })
}

// loseReplies also delays the watches, so that a retry comes before the write's own event.
func (d daemon) loseReplies(random *rand.Rand, resources []string) {
	for _, resource := range resources {
		d.Delay(resource, time.Duration(random.IntN(100))*time.Millisecond)
	}
	d.Intercept(func(write *http.Request) cluster.Fate {
		if !strings.HasSuffix(write.URL.Path, "/token") && random.IntN(3) == 0 {
			return cluster.LoseReply
		}
		return cluster.Pass
	})
}

// stopAfter lets so many writes through, and none after them.
func (d daemon) stopAfter(writes int) {
	d.Intercept(func(*http.Request) cluster.Fate {
		if writes--; writes < 0 {
			return cluster.Refuse
		}
		return cluster.LoseReply
	})
}
