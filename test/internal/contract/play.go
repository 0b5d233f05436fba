package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// quietPeriod is how long nothing must change before a manager is taken to have done all that it will.
const quietPeriod = time.Second

// run is one scenario in one namespace.
type run struct {
	Scenario
	space Space
	// begun counts the steps whose change has been made.
	begun int

	// The oracle's lock guards these.
	state   State
	changes []string
}

func (r *run) stepsLeft() int { return len(r.Steps) - r.begun }

func (r *run) owns(request cluster.Request) bool {
	return strings.HasPrefix(request.Namespace, r.space.Name) || strings.HasPrefix(request.Name, r.space.Name)
}

// play is a run of each scenario. The runs take their steps together.
type play struct {
	*suite
	t    *testing.T
	runs []*run
	mark cluster.AuditMark
}

func (s *suite) newPlay(t *testing.T, scenarios []Scenario) *play {
	t.Helper()
	p := &play{suite: s, t: t, mark: s.env.Mark(t)}
	for _, scenario := range scenarios {
		name := "test-" + rand.String(5)
		r := &run{
			Scenario: scenario, space: Space{harness.Space{Env: s.env, T: t, Name: name}},
			state: State{namespace: name, objects: map[string]runtime.Object{}},
		}
		s.oracle.add(r)
		r.space.Create("Namespace/$NS", "{}")
		p.runs = append(p.runs, r)
	}
	t.Cleanup(p.end)
	return p
}

// end removes the Nodes too, since some controllers count those of the whole cluster.
func (p *play) end() {
	ctx := context.WithoutCancel(p.t.Context())
	err := p.history.CatchUp(ctx)
	for _, r := range p.runs {
		p.oracle.remove(r)
	}
	for _, r := range p.runs {
		for _, node := range List[*corev1.Node](r.state) {
			err = errors.Join(err, p.env.Client.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}))
		}
	}
	harness.Must(p.t, err)
}

// begin makes the next change of each run that has more than spare steps left, and reports whether any had.
func (p *play) begin(spare int) bool {
	p.t.Helper()
	return p.beginIf(func(r *run) bool { return r.stepsLeft() > spare })
}

func (p *play) beginIf(due func(*run) bool) (begun bool) {
	p.t.Helper()
	for _, r := range p.runs {
		if r.stepsLeft() > 0 && due(r) {
			r.Steps[r.begun].Do(r.space)
			r.begun++
			begun = true
		}
	}
	harness.Must(p.t, p.history.CatchUp(p.t.Context()))
	return begun
}

// await waits for the outcome of each run's latest step.
func (p *play) await() {
	p.t.Helper()
	harness.Eventually(p.t, func(context.Context) (err error) {
		for _, r := range p.runs {
			err = errors.Join(err, p.oracle.check(r))
		}
		return err
	})
}

// advance plays all steps but the last spare ones.
func (p *play) advance(spare int) {
	p.t.Helper()
	for p.await(); p.begin(spare); {
		p.await()
	}
}

// settle returns once no object of the play has changed for quietPeriod.
func (p *play) settle() {
	p.t.Helper()
	lastChange, restless := time.Now(), errors.New("the period has only begun")
	harness.Eventually(p.t, func(ctx context.Context) error {
		if err := p.history.CatchUp(ctx); err != nil {
			return err
		}
		for _, r := range p.runs {
			if changes := p.oracle.takeChanges(r); len(changes) > 0 {
				lastChange = time.Now()
				restless = fmt.Errorf("%s keeps changing %v", r.Controller, changes)
			}
		}
		if time.Since(lastChange) < quietPeriod {
			return restless
		}
		return nil
	})
}

// wantNoWrite fails the test if Reeve has tried to write any object of the play since mark, or an event about one.
func (p *play) wantNoWrite(mark cluster.AuditMark, when string) {
	p.t.Helper()
	for _, write := range p.env.WritesSince(p.t, mark, "") {
		if slices.ContainsFunc(p.runs, func(r *run) bool { return r.owns(write) }) {
			p.t.Errorf("%s wrote %s: %s", controllerOf(write.UserAgent), when, write)
		}
	}
}

// finish plays the remaining steps. Each controller must have written, and never as the daemon, whose rights are wider.
func (p *play) finish() {
	p.t.Helper()
	p.advance(0)
	p.settle()
	p.await()
	writes := p.env.WritesSince(p.t, p.mark, "")
	for _, r := range p.runs {
		wrote := false
		for _, write := range writes {
			if !r.owns(write) && !r.isShared(write.Name) || controllerOf(write.UserAgent) != r.Controller {
				continue
			}
			wrote = wrote || write.Resource != "events" && write.Code < http.StatusMultipleChoices
			if !r.AsDaemon && !strings.HasPrefix(write.User, "system:serviceaccount:kube-system:") {
				p.t.Errorf("%s did not use its own account: %s", r.Controller, write)
			}
		}
		if !wrote {
			p.t.Errorf("%s has written nothing in %s", r.Controller, r.space.Name)
		}
	}
}

func controllerOf(userAgent string) string {
	return userAgent[strings.LastIndex(userAgent, " ")+1:]
}
