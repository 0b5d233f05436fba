package why

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// Verdict answers one question, such as whether a Node can drain.
type Verdict struct {
	Stuck bool `json:"stuck"`
	Cause
}

// Cause is one link of a chain. One that has only notes under it, or nothing, is a root cause.
type Cause struct {
	// Reason is one stable word, for scripts.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Objects are all that the message is about, where it may name only the first few.
	Objects []string `json:"objects,omitempty"`
	// Try is a command that mends it, or shows more. A word in capitals is for the reader to fill in.
	Try string `json:"try,omitempty"`
	// Note marks a fact that holds nothing up, and Unseen what could not be read.
	Note   bool    `json:"note,omitempty"`
	Unseen bool    `json:"unseen,omitempty"`
	Causes []Cause `json:"causes,omitempty"`

	// subject names the object that "it" stands for, here and below.
	subject string
	// title is what a root cause is called wherever it turns up. Without one, it is its subject's alone.
	title string
	// minor marks what passes by itself, or may well be meant.
	minor bool
}

func because(reason, format string, args ...any) Cause {
	return Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func note(reason, format string, args ...any) Cause {
	return because(reason, format, args...).asNote()
}

// unseen stands for a part of a chain that could not be read.
func unseen(what string, err error) Cause {
	c := because("Unseen", "%s cannot be seen: %s", what, kube.Describe(err))
	c.Unseen, c.title = true, kube.Describe(err)
	return c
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

func (c Cause) of(kind string, obj metav1.Object) Cause {
	c.subject = kind + " " + nameOf(obj)
	return c
}

func (c Cause) titled(format string, args ...any) Cause {
	c.title = fmt.Sprintf(format, args...)
	return c
}

// shared is for a message that can serve as its own title.
func (c Cause) shared() Cause { return c.titled("%s", c.Message) }

func (c Cause) asNote() Cause {
	c.Note = true
	return c
}

func (c Cause) asMinor() Cause {
	c.minor = true
	return c
}

func (c Cause) stuck() Verdict { return Verdict{Stuck: true, Cause: c} }
func (c Cause) fine() Verdict  { return Verdict{Cause: c} }

// HasUnseen reports whether any part of a chain could not be read.
func (c Cause) HasUnseen() bool { return c.Unseen || slices.ContainsFunc(c.Causes, Cause.HasUnseen) }

// holds reports whether a cause is known to hold something up.
func (c Cause) holds() bool { return !c.Note && !c.Unseen }

func anyHolds(causes []Cause) bool { return slices.ContainsFunc(causes, Cause.holds) }

func anyStuck(verdicts []Verdict) bool {
	return slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Stuck })
}

// decide is stuck, under the second headline, if any of the causes holds. It takes the first only if all was seen.
func decide(fine, stuck Cause, causes []Cause) Verdict {
	if anyHolds(causes) {
		return stuck.from(causes...).stuck()
	} else if slices.ContainsFunc(causes, Cause.HasUnseen) {
		fine = because("Undecided", "nothing that can be seen is stuck")
	}
	return fine.from(causes...).fine()
}

// only is for a kind that has one question.
func only(verdict Verdict, err error) ([]Verdict, error) {
	if err != nil {
		return nil, err
	}
	return []Verdict{verdict}, nil
}

// link turns another object's verdict into the next link of a chain, if it has one to add.
func link(what string, verdict Verdict, err error) []Cause {
	switch {
	case err != nil:
		return []Cause{unseen(what, err)}
	case verdict.Stuck:
		return []Cause{verdict.Cause}
	}
	return unseenIn(verdict.Cause)
}

func unseenIn(c Cause) (parts []Cause) {
	if c.Unseen {
		return []Cause{c}
	}
	for _, next := range c.Causes {
		parts = append(parts, unseenIn(next)...)
	}
	return parts
}

func keyOf(obj metav1.Object) cache.ObjectName { return cache.MetaObjectToName(obj) }
func nameOf(obj metav1.Object) string          { return keyOf(obj).String() }

func namesOf[T metav1.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = nameOf(obj)
	}
	return names
}

// command returns a kubectl command about one object. In TYPE/NAME, no name can pass for a flag.
func command(verb, kind string, obj metav1.Object) string {
	return kubectlIn(obj.GetNamespace()) + " " + verb + " " + text.Word(kind+"/"+obj.GetName())
}

func kubectlIn(namespace string) string {
	if namespace == "" {
		return "kubectl"
	}
	return "kubectl -n " + text.Word(namespace)
}

// detail joins the parts of a condition that are not empty.
func detail(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func where[T any](items []T, test func(T) bool) (kept []T) {
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func controlledBy[T metav1.Object](objects []T, owner metav1.Object) []T {
	return where(objects, func(obj T) bool { return metav1.IsControlledBy(obj, owner) })
}

func named[T metav1.Object](objects []T, names ...string) []T {
	wanted := sets.New(names...)
	return where(objects, func(obj T) bool { return wanted.Has(obj.GetName()) })
}
