// Package why explains an object's state as a chain of causes. What a controller
// would do comes from that controller's own rules, so the answer holds whoever runs it.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// Answer is all that there is to say of one object.
type Answer struct {
	Object string `json:"object"`
	// Stuck is whether any verdict is.
	Stuck    bool      `json:"stuck"`
	Verdicts []Verdict `json:"verdicts"`
}

// Verdict answers one question, such as whether a Node can drain.
type Verdict struct {
	Stuck bool `json:"stuck"`
	Cause
}

// Cause is one link of a chain.
type Cause struct {
	// Reason is one stable word, for scripts.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Objects are all that the message is about, where it may name only the first few.
	Objects []string `json:"objects,omitempty"`
	// Try is a command that mends it, or shows more.
	Try    string  `json:"try,omitempty"`
	Causes []Cause `json:"causes,omitempty"`
}

func because(reason, format string, args ...any) Cause {
	return Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (c Cause) try(format string, args ...any) Cause {
	c.Try = fmt.Sprintf(format, args...)
	return c
}

func (c Cause) from(causes ...Cause) Cause {
	c.Causes = slices.Concat(c.Causes, causes)
	return c
}

func (c Cause) about(objects ...string) Cause {
	c.Objects = objects
	return c
}

func (c Cause) stuck() Verdict { return Verdict{Stuck: true, Cause: c} }
func (c Cause) fine() Verdict  { return Verdict{Cause: c} }

// inquiry is one run of the command.
type inquiry struct {
	*kube.Cluster
	survey func() (managers.Survey, error)
}

// Ask explains one object. The namespace is ignored for a kind that has none.
func Ask(ctx context.Context, c *kube.Cluster, kind Kind, key cache.ObjectName) (Answer, error) {
	if !kind.Namespaced {
		key.Namespace = ""
	}
	q := &inquiry{Cluster: c, survey: sync.OnceValues(func() (managers.Survey, error) { return managers.Take(ctx, c) })}
	verdicts, err := kind.explain(q, ctx, key)
	if apierrors.IsNotFound(err) {
		err = kind.missing(ctx, c, key)
	}
	return Answer{
		Object: kind.Name + "/" + key.String(), Verdicts: verdicts,
		Stuck: slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Stuck }),
	}, err
}

func (q *inquiry) now() time.Time { return q.Clock.Now() }

const reasonAbsent = "ControllerAbsent"

// blame ends a chain at a controller that has work to do and has not done it.
func (q *inquiry) blame(controller string) Cause {
	survey, err := q.survey()
	if err != nil {
		return because("ControllerUnknown", "that is up to %s, and who runs it cannot be seen: %s", controller, kube.Describe(err))
	}
	words, attended := survey.Runner(controllers.Named(controller))
	if !attended {
		return because(reasonAbsent, "%s", words).try("kubectl reeve doctor")
	}
	return because("ControllerBehind", "%s; if this lasts, read its log", words)
}

// complaint returns the newest warning about an object, or else blames the controller.
func (q *inquiry) complaint(ctx context.Context, kind string, obj metav1.Object, controller string, reasons ...string) Cause {
	selector := fields.Set{"involvedObject.kind": kind, "involvedObject.name": obj.GetName(), "type": corev1.EventTypeWarning}
	events, err := q.CoreV1().Events(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return q.blame(controller) // events are only a hint
	}
	warnings := slices.DeleteFunc(events.Items, func(e corev1.Event) bool {
		return !slices.Contains(reasons, e.Reason) || e.LastTimestamp.Before(new(obj.GetCreationTimestamp()))
	})
	if len(warnings) == 0 {
		return q.blame(controller)
	}
	newest := slices.MaxFunc(warnings, byLastSeen)
	return because("ControllerFailed", "%s said %s ago: %s", controller, text.Span(newest.LastTimestamp.Time, q.now()), newest.Message)
}

// byLastSeen orders the events of one second as they were written.
func byLastSeen(a, b corev1.Event) int {
	written, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion) // 0 if they cannot be compared
	return cmp.Or(a.LastTimestamp.Compare(b.LastTimestamp.Time), written)
}

func nameOf(obj metav1.Object) string { return cache.MetaObjectToName(obj).String() }

func namesOf[T metav1.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = nameOf(obj)
	}
	return names
}

// detail joins the parts of a condition that are not empty.
func detail(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
