// Package why explains an object's state as a chain of causes. What a controller
// would do comes from that controller's own rules, so the answer holds whoever runs it.
package why

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
)

// Answer is all that there is to say of one object.
type Answer struct {
	Object string `json:"object"`
	// Stuck is whether any verdict is.
	Stuck bool `json:"stuck"`
	// Incomplete is whether any cause is Unseen.
	Incomplete bool      `json:"incomplete,omitempty"`
	Verdicts   []Verdict `json:"verdicts"`
}

// inquiry is one run of the command. Its reads may run side by side, but its judgements run one at a time.
type inquiry struct {
	*kube.Cluster
	ctx context.Context
	// sweeping is set if all of scope is judged, which is a namespace or, if empty, the cluster.
	sweeping bool
	scope    string
	// now stands still, so that equal causes have equal words.
	now func() time.Time

	reads  sync.Map
	causes map[memoKey]Cause
	// compactPods maps each pod to its compact form.
	compactPods sync.Map
	// rereads counts the Services whose pods and slices were read a second time.
	rereads int
}

func newInquiry(ctx context.Context, c *kube.Cluster) *inquiry {
	return &inquiry{Cluster: c, ctx: ctx, now: sync.OnceValue(c.Clock.Now), causes: map[memoKey]Cause{}}
}

// Ask explains one object. The namespace is ignored for a kind that has none.
func Ask(ctx context.Context, c *kube.Cluster, kind Kind, key cache.ObjectName) (_ Answer, err error) {
	q := newInquiry(ctx, c)
	if kind.Resource.Empty() {
		if kind, err = q.discoverKind(kind.Name); err != nil {
			return Answer{}, err
		}
	}
	if !kind.Namespaced {
		key.Namespace = ""
	}
	var verdicts []Verdict
	switch obj, getErr := kind.get(q, key); {
	case getErr != nil:
		return Answer{}, getErr
	case obj != nil:
		verdicts, err = q.judge(kind, obj)
	case kind.Resource == nodes.GroupVersionResource:
		verdicts, err = q.formerNode(key.Name)
	}
	switch {
	case len(verdicts) == 0 && (err == nil || apierrors.IsNotFound(err)):
		return Answer{}, q.missing(kind, key)
	case len(verdicts) == 0:
		return Answer{}, err
	case err != nil:
		verdicts = append(verdicts, unseen("the rest", err).fine())
	}
	return Answer{
		Object: kind.Name + "/" + key.String(), Verdicts: verdicts, Stuck: anyStuck(verdicts),
		Incomplete: slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.HasUnseen() }),
	}, nil
}

// judge may return some verdicts together with the error that kept it from the others.
func (q *inquiry) judge(kind Kind, obj metav1.Object) ([]Verdict, error) {
	if obj.GetDeletionTimestamp() != nil && !kind.explainsDeletion {
		return []Verdict{q.deletion(kind, obj).stuck()}, nil
	}
	verdicts, err := kind.explain(q, obj)
	if len(verdicts) > 0 || err == nil {
		verdicts = append(verdicts, q.collection(kind, obj)...)
	}
	return verdicts, err
}

func (q *inquiry) missing(kind Kind, key cache.ObjectName) error {
	if kind.Resource.Group != "" {
		if served, err := q.Serves(q.ctx, kind.Resource); err == nil && !served {
			return fmt.Errorf(
				"the cluster has no %s: its CRD is not installed, or its API is turned off",
				kind.Resource.GroupResource(),
			)
		}
	}
	if kind.Namespaced {
		return fmt.Errorf("there is no %s %q in namespace %q", kind.Name, key.Name, key.Namespace)
	}
	return fmt.Errorf("there is no %s %q", kind.Name, key.Name)
}

// once works out a cause the first time that it is asked for. Things can wait for each other in a ring, as when a
// webhook refuses its own pods: whoever asks while it is being worked out gets inRing.
func (q *inquiry) once(key memoKey, inRing Cause, find func() Cause) Cause {
	if _, asked := q.causes[key]; !asked {
		q.causes[key] = inRing
		q.causes[key] = find()
	}
	return q.causes[key]
}
