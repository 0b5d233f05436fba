package storage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	taintEviction = "device-taint-eviction-controller"
	// fate is evicted for a pod that a taint has driven out, and empty for one that stays.
	fate         = `{.status.conditions[?(@.type=="DisruptionTarget")].reason}{.metadata.deletionGracePeriodSeconds}`
	evicted      = "DeletionByDeviceTaintManager30"
	rule         = "DeviceTaintRule/$NS"
	ruleProgress = "{.status.conditions[0].reason}"
)

// addPodWithDevice does what the scheduler would. The device is in the pool "$NS-"+pool.
func (w world) addPodWithDevice(name, pool, tolerations string) {
	w.T.Helper()
	w.cause(fakestorage.FrozenKubelet, "a") // so that an evicted pod can be read
	w.create("ResourceClaim/"+name, objects.DeviceRequest)
	w.create("Pod/"+name, podOn("a", "resourceClaims: [{name: gpu, resourceClaimName: "+name+"}]"))
	allocation := objects.Allocation("$NS-"+pool, name, w.uid("Pod/"+name))
	w.patch(
		"ResourceClaim/"+name,
		strings.Replace(allocation, "device: gpu", "device: gpu, tolerations: ["+tolerations+"]", 1),
		"status",
	)
}

// taint taints the pool "$NS-bad".
func (w world) taint(ago time.Duration) {
	w.T.Helper()
	w.create(
		rule,
		fmt.Sprintf("spec: {deviceSelector: {pool: $NS-bad}, taint: {key: broken, effect: NoExecute, timeAdded: %q}}",
			time.Now().Add(-ago).Format(time.RFC3339)),
	)
}

func tolerating(seconds int) string {
	return fmt.Sprintf("{key: broken, operator: Exists, effect: NoExecute, tolerationSeconds: %d}", seconds)
}

func (r *rig) testDeviceTaints(t *testing.T) {
	d := startReeve(t, "running", noElection, controllers+","+taintEviction)
	t.Run("group", func(t *testing.T) {
		for name, test := range map[string]func(world){"a rule evicts": evictByRule, "a toleration runs out": outlastToleration} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(r.newWorld(t, "a"))
			})
		}
	})
	r.playRaces(t, d, "devicetaintrules", []race{{
		name: "a taint is taken back just before its device gets a pod",
		prepare: func(w world) {
			w.taint(0)
			w.await(rule, ruleProgress, "NotStarted")
		},
		change: func(w world) {
			w.remove(rule)
			w.addPodWithDevice("app", "bad", "")
		},
		check: func(w world) { w.want("Pod/app", fate, "") },
	}})
}

func evictByRule(w world) {
	w.addPodWithDevice("elsewhere", "good", "")
	w.addPodWithDevice("for-ever", "bad", "{key: broken, operator: Exists}")
	w.addPodWithDevice("two-hours", "bad", tolerating(7200))
	w.addPodWithDevice("one-minute", "bad", tolerating(60))
	w.addPodWithDevice("intolerant", "bad", "")
	w.taint(time.Hour)
	w.await("Pod/intolerant", fate, evicted)
	w.await("Pod/one-minute", fate, evicted)
	w.AwaitEvent("Pod/intolerant", normal, "DeviceTaintManagerEviction", "NoExecute taint on device")
	w.await(rule, ruleProgress, "PodsPendingEviction")
	w.remove(rule)
	w.AwaitEvent("Pod/two-hours", normal, "DeviceTaintManagerEviction", "The pod stays")
	for _, pod := range []string{"elsewhere", "for-ever", "two-hours"} {
		w.want("Pod/"+pod, fate, "")
	}
}

// outlastToleration has no event at the deadline.
func outlastToleration(w world) {
	const tolerated = 2
	w.addPodWithDevice("app", "bad", tolerating(tolerated))
	w.taint(0)
	w.await("Pod/app", fate, evicted)
	at := func(object, template string) time.Time {
		return harness.Try(time.Parse(time.RFC3339, w.Read(w.expand(object), template))).Must(w.T)
	}
	after := at(
		"Pod/app",
		`{.status.conditions[?(@.type=="DisruptionTarget")].lastTransitionTime}`,
	).Sub(at(rule, "{.spec.taint.timeAdded}"))
	if after < tolerated*time.Second {
		w.T.Errorf("Invariant 8: the pod was evicted after %s", after)
	}
	w.remove(rule)
}
