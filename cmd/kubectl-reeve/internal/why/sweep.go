package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
)

// Report is all that is stuck in a namespace or a cluster.
type Report struct {
	// Namespace is empty for the whole cluster.
	Namespace string `json:"namespace,omitempty"`
	// Checked and Stuck count objects.
	Checked int `json:"checked"`
	Stuck   int `json:"stuck"`
	// Findings has the worst first.
	Findings []Finding `json:"findings"`
	// Unseen says what could not be read.
	Unseen []string `json:"unseen,omitempty"`
	// WithoutSecrets is set if the user may not list Secrets, so that the report is about all else. Whatever depends on
	// one is under Unseen.
	WithoutSecrets bool `json:"withoutSecrets,omitempty"`
}

// Finding is one root cause.
type Finding struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Minor marks what passes by itself, or may well be meant.
	Minor bool `json:"minor,omitempty"`
	// Objects are all that it holds up, as KIND/NAMESPACE/NAME.
	Objects []string `json:"objects"`
	// Example is the longest chain that leads to it.
	Example Cause `json:"example"`

	depth int
}

// Sweep judges every object of a namespace or, for "", of the cluster. The right to list Secrets is the right to
// their data, so it does without them if it must.
func Sweep(ctx context.Context, c *kube.Cluster, namespace string) (Report, error) {
	q := newInquiry(ctx, c)
	q.sweeping, q.scope = true, namespace
	kinds, down, err := q.sweptKinds()
	if err != nil {
		return Report{}, err
	}
	type listed struct {
		objects []metav1.Object
		err     error
	}
	lists, err := kube.Each(ctx, kinds, func(_ context.Context, kind Kind) (l listed, _ error) {
		l.objects, l.err = kind.list(q)
		return l, nil
	})
	if err != nil {
		return Report{}, err
	}

	g := newGrouping()
	var forbidden []string
	var withoutSecrets bool
	for i, kind := range kinds {
		switch err := lists[i].err; {
		case apierrors.IsForbidden(err) && kind.Resource == secrets.GroupVersionResource:
			withoutSecrets = true
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, kind.Resource.GroupResource().String())
		case err != nil && !apierrors.IsMethodNotSupported(err):
			g.unseen.Insert(fmt.Sprintf("%s cannot be listed: %s", kind.Resource.GroupResource(), kube.Describe(err)))
		}
		for _, obj := range lists[i].objects {
			verdicts, err := q.judge(kind, obj)
			g.add(kind, obj, verdicts, err)
		}
	}
	if err := q.sweepScope(g); err != nil {
		return Report{}, err
	}
	if len(forbidden) > 0 {
		g.unseen.Insert("you lack the right to list " + strings.Join(forbidden, ", "))
	}
	for _, group := range down {
		g.unseen.Insert(fmt.Sprintf("API %s does not answer", group))
	}
	report := g.report(namespace)
	report.WithoutSecrets = withoutSecrets
	return report, ctx.Err()
}

// sweptKinds are those with rules of their own, the pods first since they take longest, and then all others.
func (q *inquiry) sweptKinds() ([]Kind, []schema.GroupVersion, error) {
	s, err := q.served()
	onServer := sets.New[schema.GroupResource]()
	for _, kind := range s.kinds {
		onServer.Insert(kind.Resource.GroupResource())
	}
	kinds := where(slices.Concat([]Kind{FindKind("pod")}, Kinds(), s.kinds), func(k Kind) bool {
		first := onServer.Has(k.Resource.GroupResource())
		onServer.Delete(k.Resource.GroupResource())
		return first && (k.Namespaced || q.scope == "") && !k.isEvent()
	})
	return kinds, s.down, err
}

// sweepScope judges the namespace itself. One that does not exist has nothing stuck, and was surely mistyped.
func (q *inquiry) sweepScope(g *grouping) error {
	if q.scope == "" {
		return nil
	}
	kind := FindKind("namespace")
	switch ns, err := namespaces.getLive(q, "", q.scope); {
	case err != nil:
		g.unseen.Insert(kube.Describe(err))
	case ns == nil:
		return q.missing(kind, cache.ObjectName{Name: q.scope})
	default:
		verdicts, err := q.judge(kind, ns)
		g.add(kind, ns, verdicts, err)
	}
	return nil
}

// grouping files stuck objects under their root causes.
type grouping struct {
	checked, stuck int
	byMessage      map[string]*Finding
	unseen         sets.Set[string]
}

func newGrouping() *grouping {
	return &grouping{byMessage: map[string]*Finding{}, unseen: sets.New[string]()}
}

func (g *grouping) add(kind Kind, obj metav1.Object, verdicts []Verdict, err error) {
	g.checked++
	if err != nil {
		g.unseen.Insert(kube.Describe(err))
	}
	if anyStuck(verdicts) {
		g.stuck++
	}
	for _, verdict := range verdicts {
		for _, part := range unseenIn(verdict.Cause) {
			g.unseen.Insert(part.title)
		}
		if verdict.Stuck {
			g.follow(kind.typeName()+"/"+nameOf(obj), []Cause{verdict.of(kind.Name, obj)})
		}
	}
}

// follow goes from the last link of a chain to each of its root causes.
func (g *grouping) follow(object string, chain []Cause) {
	last := chain[len(chain)-1]
	if anyHolds(last.Causes) {
		for _, next := range last.Causes {
			if next.holds() {
				g.follow(object, append(chain, next))
			}
		}
		return
	}

	message := titleOf(chain)
	f := g.byMessage[message]
	if f == nil {
		f = &Finding{Reason: last.Reason, Message: message, Minor: true}
		g.byMessage[message] = f
	}
	if n := len(f.Objects); n == 0 || f.Objects[n-1] != object {
		f.Objects = append(f.Objects, object)
	}
	// What is minor by itself is not once something is known to wait for it.
	if f.Minor && !last.minor {
		f.Minor, f.depth = false, 0
	}
	if len(chain) > f.depth && f.Minor == last.minor {
		f.depth, f.Example = len(chain), last
		for _, link := range slices.Backward(chain[:len(chain)-1]) {
			link.Causes = []Cause{f.Example}
			f.Example = link
		}
	}
}

// titleOf words a chain's root cause so that it can stand alone.
func titleOf(chain []Cause) string {
	last := chain[len(chain)-1]
	if last.title != "" || last.subject != "" {
		return cmp.Or(last.title, last.Message)
	}
	var subject string
	for _, link := range chain {
		subject = cmp.Or(link.subject, subject)
	}
	return subject + ": " + last.Message
}

// report puts first what holds up most, and what is minor last.
func (g *grouping) report(namespace string) Report {
	r := Report{
		Namespace: namespace,
		Checked:   g.checked,
		Stuck:     g.stuck,
		Findings:  []Finding{},
		Unseen:    sets.List(g.unseen),
	}
	for _, f := range g.byMessage {
		slices.Sort(f.Objects)
		r.Findings = append(r.Findings, *f)
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(rank[a.Minor], rank[b.Minor]),
			cmp.Compare(len(b.Objects), len(a.Objects)),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return r
}
