package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/internal/catalog"
	"github.com/reeve-k8s/reeve/staging/internal/election"
	"github.com/reeve-k8s/reeve/staging/internal/gate"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/panics"
	"github.com/reeve-k8s/reeve/staging/internal/shadow"
	"github.com/reeve-k8s/reeve/staging/internal/state"
	"github.com/reeve-k8s/reeve/staging/metacache"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// A controller that fails as a whole is started again after a pause that doubles.
const (
	firstRestart   = 500 * time.Millisecond
	longestRestart = 30 * time.Second
)

// stopLimit is when a controller that was asked to stop counts as hung.
const stopLimit = time.Minute

// supervisor keeps one controller in the state that the world allows.
type supervisor struct {
	*manager
	row     Descriptor
	pending *shadow.PendingWrites // nil unless the controller is a shadow
	logger  klog.Logger
	record  *state.Record
	// ready is false while the controller could not take over at once.
	ready atomic.Bool

	// caches belongs to the latest instance. It outlives that instance until the
	// next has claimed its own, so that a restart lists nothing again.
	caches *informers.Scope
	// lastWrite is when stock, or the previous instance, last could have written.
	lastWrite time.Time
}

// instance is one call of the start function, and what came of it.
type instance struct {
	controller Controller
	resources  *catalog.View
	gate       *gate.Gate
	tokens     *tokenSource // nil if the controller writes as the daemon
	// stockPods is what the start function was told, or nil if it did not ask.
	stockPods *[]stockpod.Pod
}

func (s *supervisor) run(ctx context.Context) {
	ctx = shadow.NewContext(state.NewContext(klog.NewContext(ctx, s.logger), s.record), s.pending)
	defer s.replaceCaches(nil)
	pause := firstRestart
	for s.awaitGuard(ctx) {
		began := time.Now()
		err := s.runInstance(ctx)
		if ctx.Err() != nil {
			return // the last state stands, for a shadow's summary
		}
		s.record.ForgetFailures()
		if s.pending != nil {
			s.pending.Forget()
		}
		if err == nil || time.Since(began) > longestRestart {
			pause = firstRestart
		}
		if err != nil {
			s.record.Enter(status.Failing, err.Error())
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
			pause = min(2*pause, longestRestart)
		}
	}
}

// noteWriter records that another may have written until then.
func (s *supervisor) noteWriter(until time.Time) {
	if until.After(s.lastWrite) {
		s.lastWrite = until
	}
}

// previousWrites returns the floors that show all that earlier writers did to a cache's resource.
func (s *supervisor) previousWrites(key informers.Key, term *election.Term) []informers.Floor {
	return []informers.Floor{
		{At: s.lastWrite},
		{At: term.Since, Version: informers.Revision(term.Inherited(key.String()))},
	}
}

// runInstance calls the start function and sees the result through. It returns
// nil when the world has changed and another call is due.
func (s *supervisor) runInstance(ctx context.Context) error {
	// Events are sent for as long as workers run, which is a little past cancellation.
	eventsCtx, stopEvents := context.WithCancel(context.WithoutCancel(ctx))
	defer stopEvents()
	inst := &instance{resources: s.catalog.NewView(), gate: gate.New(s.row.Name)}
	if s.pending != nil {
		inst.gate = gate.NewShadow(s.row.Name)
	}
	// await waits for a condition, and gives up once the instance is out of date.
	await := func(ctx context.Context, holds func() bool) bool {
		outdated := false
		return s.changes.Wait(ctx, func() bool {
			s.reportSurroundings()
			outdated = s.outdated(inst)
			return outdated || holds()
		}) && !outdated
	}

	if err := s.start(eventsCtx, inst); isWaiting(err) {
		s.ready.Store(true)
		s.record.Enter(status.Waiting, err.Error())
		await(ctx, func() bool { return false })
		return nil
	} else if err != nil {
		s.ready.Store(false)
		return err
	}

	stopCatching, err := s.catchStockWrites()
	defer stopCatching()
	if err != nil {
		return err
	}

	var term *election.Term
	if !await(ctx, s.synced) || !await(ctx, func() bool { term = s.currentTerm(); return term != nil }) {
		return nil
	}

	runCtx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	stopped := make(chan struct{})
	defer close(stopped)
	watcher.Go(func() {
		await(runCtx, term.Over)
		stop()
		defer s.record.Watch("stopping", stopLimit)()
		<-stopped
	})
	return term.Run(func() error { return s.lead(runCtx, inst, term) })
}

// outdated reports whether the world that an instance was built for has changed.
func (s *supervisor) outdated(inst *instance) bool {
	if s.caches != nil && s.caches.Discarded() {
		s.ready.Store(false)
		return true
	}
	return inst.resources.Outdated() || !s.serves(s.row) || s.verdict().Hold != "" ||
		inst.stockPods != nil && !sameFlags(*inst.stockPods, s.stockPods())
}

// serves reports whether the API server has what a gated controller needs.
func (m *manager) serves(row Descriptor) bool {
	if !row.Gated() {
		return true
	}
	view := m.catalog.NewView()
	return slices.ContainsFunc(row.GatedVersions(), AvailableResources{view: view}.Has) &&
		(row.InRelease(view.Release()) || m.options.gates[row.FeatureGate])
}

// missingKey returns the flag without which a controller cannot sign, or "".
func (m *manager) missingKey(row Descriptor) string {
	if row.MissingKey == nil || m.lineup.shadows(row.Name) {
		return ""
	}
	return row.MissingKey()
}

// disableIfUnserved turns a controller off for as long as it has no job, and reports whether it has.
func (s *supervisor) disableIfUnserved() (disabled bool) {
	var reason string
	switch flag := s.missingKey(s.row); {
	case flag != "":
		reason = "--" + flag + " is not set"
	case s.options.gates.TurnsOff(s.row.FeatureGate):
		reason = "--feature-gates turns " + s.row.FeatureGate + " off"
	case !s.serves(s.row):
		reason = s.lack(s.row)
	default:
		return false
	}
	s.replaceCaches(nil)
	s.ready.Store(true)
	s.record.Enter(status.Disabled, reason)
	return true
}

// lack says why a gated controller has no job.
func (m *manager) lack(row Descriptor) string {
	if !row.InRelease(m.catalog.NewView().Release()) {
		return "the API server does not serve what it needs before Kubernetes " + row.OnlyFrom
	}
	return "the API server does not serve " + row.OnlyIfServed.GroupResource().String()
}

// start calls the start function, and starts its informers if it succeeds.
func (s *supervisor) start(ctx context.Context, inst *instance) error {
	// To request a token is a write too.
	if s.pending == nil && s.options.usesAccount(s.row) {
		inst.tokens = newTokenSource(s.clients.typed, s.row.Account(), s.record)
	}
	caches := s.informers.NewScope()
	err := panics.Catch(s.logger, func() error {
		clients, err := newClientBuilder(ctx, s.clients, s.row.Name, inst.tokens, inst.gate)
		if err != nil {
			return err
		}
		inst.controller, err = s.row.Start(ctx, ControllerContext{
			InformerFactory:    InformerFactory{scope: caches, clients: s.clients, inspected: s.inspected},
			ClientBuilder:      clients,
			AvailableResources: AvailableResources{view: inst.resources, options: s.options},
			RESTMapper:         s.catalog.Mapper(),
			AllCaches:          func() (*metacache.Set, error) { return s.allCaches(inst.tokens) },
			LastOutage:         caches.LastOutage,
			StockPods: func() []stockpod.Pod {
				inst.stockPods = new(s.stockPods())
				return *inst.stockPods
			},
			Clock: clock.RealClock{},
		})
		return err
	})
	if err != nil {
		caches.Release()
		s.replaceCaches(nil)
		return err
	}
	caches.Start()
	s.replaceCaches(caches)
	return nil
}

func (s *supervisor) replaceCaches(caches *informers.Scope) {
	if s.caches != nil {
		s.caches.Release()
	}
	s.caches = caches
}

// reportSurroundings shows the errors of what a started controller depends on.
func (s *supervisor) reportSurroundings() {
	if s.caches == nil {
		return
	}
	s.record.Report("caches", s.caches.Err())
	s.record.Report("election", s.leadership.Err())
	if s.guarded() {
		s.record.Report("guard", s.guard.Err())
	}
}

func (s *supervisor) synced() bool {
	synced := s.caches.Synced()
	s.ready.Store(synced)
	if !synced {
		s.record.Enter(status.Syncing, "")
	}
	return synced
}

func (s *supervisor) currentTerm() *election.Term {
	term := s.leadership.Term()
	if term == nil {
		s.record.Enter(status.Standby, "")
	}
	return term
}

// lead runs the controller until ctx ends, which is the only good reason to stop.
func (s *supervisor) lead(ctx context.Context, inst *instance, term *election.Term) error {
	caches := s.caches
	floors := gate.NewFloors(caches.Caches(),
		func(key informers.Key) []informers.Floor { return s.previousWrites(key, term) })
	var err error
	if inst.tokens != nil {
		// Or a controller with nothing to do yet would show as running, though it could do nothing.
		_, err = inst.tokens.cached.Token()
	}
	if err == nil {
		inst.gate.Open(func(ctx context.Context) error {
			// The caches come first, since they may take a moment to confirm.
			if err := caches.MayWrite(ctx); err != nil {
				return err
			}
			return term.MayWrite()
		})
		if s.pending == nil {
			s.record.Enter(status.Running, "")
			running := controllermetrics.NewControllerManagerMetrics(s.options.program.Name)
			running.ControllerStarted(s.row.Name)
			defer running.ControllerStopped(s.row.Name)
		} else {
			s.pending.Begin()
			s.record.Enter(status.Shadowing, "")
		}
		err = panics.Catch(s.logger, func() error { return inst.controller.Run(gate.WithFloors(ctx, floors)) })
		inst.gate.Shut()
		s.lastWrite = time.Now()
		term.Leave(floors.Versions())
	}
	select {
	case <-ctx.Done():
		return nil
	default:
		return cmp.Or(err, errors.New("it stopped without being asked to"))
	}
}
