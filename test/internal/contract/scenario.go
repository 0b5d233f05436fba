// Package contract holds every controller to the same promises, on a real API
// server. A controller supplies a Scenario. Run plays all scenarios side by side
// under each fault, and checks their invariants at each write that etcd stores.
package contract

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// Scenario is a short story in which one controller has work to do.
type Scenario struct {
	// Controller is the canonical name. Needs names others that the story relies on.
	Controller string
	Needs      []string
	// Flags go to Reeve and, if it has the controller, to stock. All scenarios share one daemon.
	Flags []string
	// Kinds are those that the controller watches. Each in turn has its watch held back.
	Kinds []string
	// Shared is the one object, as "Kind/namespace/name", that the controller keeps for the whole cluster. All runs see it.
	// Since each has it written, the suite does not show that a takeover or a restart leaves it alone.
	Shared string
	// AsDaemon is for a controller that has no service account.
	AsDaemon bool

	// Steps are at least two, and the first gives the controller something to write.
	// Managers and leaders change before the last. A standby's cache stays as it was after the first.
	Steps []Step
	// Invariants are keyed by what they promise.
	Invariants map[string]Invariant

	// NoTakeover is for a controller that stock runs too seldom to play a step.
	NoTakeover bool
	// StockLooksOnce is for one that stock runs only at its start, so that it can play only the first step of a takeover.
	StockLooksOnce bool
	// StockNeeds names controllers without which stock's does not work.
	StockNeeds []string
	// StockFlags go to stock alone.
	StockFlags []string
	// StockRewrites names objects that stock writes at each start, even if it was the last to write them.
	StockRewrites []string
}

func (s Scenario) isShared(name string) bool { return s.Shared != "" && path.Base(s.Shared) == name }

// Step is one change that a user makes, and its outcome.
type Step struct {
	// Do must not wait for a controller, whose watch may be held back.
	Do   func(Space)
	Want Want
	// WantOfReeve is wanted too, but not where stock takes part, whose outcome depends on its timing.
	WantOfReeve Want
}

// Want maps "Kind/name JSONPath" to a regular expression for the whole value, which is
// harness.Absent if there is no such object. "Kind JSONPath" gives the values of all
// objects of the kind, sorted and joined by spaces.
type Want map[string]string

// Invariant judges one write, whoever has made it. state includes the write.
type Invariant func(state State, old, current runtime.Object) error

// OnWrite returns an invariant for the writes of one type. old is nil for a create, and current for a delete.
func OnWrite[T runtime.Object](check func(state State, old, current T) error) Invariant {
	return func(state State, old, current runtime.Object) error {
		typedOld, wasT := old.(T)
		typedCurrent, isT := current.(T)
		if !wasT && !isT {
			return nil
		}
		return check(state, typedOld, typedCurrent)
	}
}

// Space is the namespace in which a scenario is played once. "$NS" stands for its name, here
// and in a Want. The scenario also owns the cluster-scoped objects whose names begin with that.
// "$ID" stands for its five random characters.
type Space struct {
	harness.Space
}

func (s Space) expand(text string) string { return expander(s.Name).Replace(text) }

func expander(namespace string) *strings.Replacer {
	return strings.NewReplacer("$NS", namespace, "$ID", strings.TrimPrefix(namespace, "test-"))
}

// Create is harness.Space's.
func (s Space) Create(object, fields string) {
	s.T.Helper()
	s.Space.Create(s.expand(object), s.expand(fields))
}

// Patch is harness.Space's.
func (s Space) Patch(object, patch string, subresource ...string) {
	s.T.Helper()
	s.Space.Patch(s.expand(object), s.expand(patch), subresource...)
}

// Delete is harness.Space's.
func (s Space) Delete(object string) {
	s.T.Helper()
	s.Space.Delete(s.expand(object))
}

// AddNode registers a Node with no conditions, in a zone of its own. It is cordoned, or it would get others' pods.
func (s Space) AddNode(name string) {
	s.T.Helper()
	s.Create("Node/"+name, fmt.Sprintf("{metadata: {labels: {topology.kubernetes.io/zone: %s}}, spec: {unschedulable: true}}", name))
}

// SharedNode is ready, and runs the pods of all scenarios.
const SharedNode = "node-1"

// AddPod creates a pod that the simulated scheduler and kubelet leave to the scenario.
func (s Space) AddPod(name, metadata, spec string) {
	s.T.Helper()
	s.Create("Pod/"+name, fmt.Sprintf("{metadata: {%s}, spec: {schedulerName: none, containers: [{name: app, image: app}], %s}}", metadata, spec))
}

// AddReadyPod is AddPod for a pod that runs at an address that ends in its name's first byte.
func (s Space) AddReadyPod(name, metadata, node string) {
	s.T.Helper()
	s.AddPod(name, metadata, "nodeName: "+node)
	s.Patch("Pod/"+name, fmt.Sprintf("status: {phase: Running, podIP: 10.1.0.%d, conditions: [{type: Ready, status: 'True'}]}", name[0]), "status")
}
