package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// mostWrites ends the kills of a controller that begins each life with the same write.
const mostWrites = 60

// runOf returns the run whose own controller has sent a write other than an event, or nil.
func (p *play) runOf(write *http.Request) *run {
	for _, r := range p.runs {
		owned := strings.Contains(write.URL.Path, "/"+r.space.Name) || r.isShared(path.Base(write.URL.Path))
		if controllerOf(write.UserAgent()) == r.Controller && owned && !strings.Contains(write.URL.Path, "/events") {
			return r
		}
	}
	return nil
}

func (p *play) lostAReply(proxy *cluster.Proxy, r *run) bool {
	return slices.ContainsFunc(proxy.LostReplies(), func(write *http.Request) bool { return p.runOf(write) == r })
}

// loseReplies lets the first write to each URL in each step land, and answers it with an error.
// Watches are late, so that a retry comes before the write's own event.
func (s *suite) loseReplies(t *testing.T) {
	d := s.startReeve(t, s.scenarios, "running")
	for _, kind := range kindsOf(s.scenarios) {
		d.proxy.Delay(harness.ResourceOf(kind).Resource, 200*time.Millisecond)
	}
	p := s.newPlay(t, s.scenarios)
	for {
		seen := sets.New[string]()
		d.proxy.Intercept(func(write *http.Request) cluster.Fate {
			if key := write.Method + write.URL.Path; p.runOf(write) != nil && !seen.Has(key) {
				seen.Insert(key)
				return cluster.LoseReply
			}
			return cluster.Pass
		})
		if !p.begin(0) {
			break
		}
		p.await()
	}
	p.finish()
	for _, r := range p.runs {
		if !p.lostAReply(d.proxy, r) {
			t.Errorf("%s has lost no reply", r.Controller)
		}
	}
}

// killAfterEveryWrite starts daemon after daemon. Each controller gets one write through, and does not hear the reply.
func (s *suite) killAfterEveryWrite(t *testing.T) {
	p, kills := s.newPlay(t, s.scenarios), map[string]int{}
	p.begin(0)
	for life := 0; len(p.unfinished()) > 0; life++ {
		if life == mostWrites {
			t.Fatalf("The writes do not end: %v", kills)
		}
		var scenarios []Scenario
		for _, r := range p.unfinished() {
			scenarios = append(scenarios, r.Scenario)
		}
		proxy, spent := s.env.StartProxy(t), sets.New[*run]()
		proxy.Intercept(func(write *http.Request) cluster.Fate {
			switch r := p.runOf(write); {
			case r == nil:
				return cluster.Pass
			case spent.Has(r):
				return cluster.Refuse
			default:
				spent.Insert(r)
				return cluster.LoseReply
			}
		})
		daemon := s.env.StartAt(t, proxy.URL(), reeveFlags(scenarios, "--leader-elect=false")...)
		p.awaitOneWriteEach(proxy)
		daemon.Kill()
		harness.Must(t, s.history.CatchUp(t.Context()))
		for _, write := range proxy.LostReplies() {
			kills[controllerOf(write.UserAgent())]++
		}
	}
	t.Logf("Kills: %v", kills)
	s.startReeve(t, s.scenarios, "running")
	p.finish()
}

func (p *play) unfinished() []*run {
	return slices.DeleteFunc(slices.Clone(p.runs), func(r *run) bool { return r.stepsLeft() == 0 && p.oracle.check(r) == nil })
}

// awaitOneWriteEach lets each run go on at its own pace, until it has written or is finished.
func (p *play) awaitOneWriteEach(proxy *cluster.Proxy) {
	p.t.Helper()
	harness.Eventually(p.t, func(context.Context) (err error) {
		p.beginIf(func(r *run) bool { return p.oracle.check(r) == nil })
		for _, r := range p.unfinished() {
			if !p.lostAReply(proxy, r) {
				err = errors.Join(err, fmt.Errorf("%s has not written", r.Controller), p.oracle.check(r))
			}
		}
		return err
	})
}
