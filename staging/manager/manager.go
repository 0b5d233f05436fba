// Package manager runs a table of controllers as one daemon. It knows no
// particular controller. docs/architecture.md describes how the parts fit.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/uuid"
	// These register stock's workqueue, client and leader-election series.
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/catalog"
	"github.com/reeve-k8s/reeve/staging/internal/election"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/memory"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/internal/processors"
	"github.com/reeve-k8s/reeve/staging/internal/serving"
	"github.com/reeve-k8s/reeve/staging/internal/state"
	"github.com/reeve-k8s/reeve/staging/internal/stock"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// leadership is an election, or the lack of one.
type leadership interface {
	Run(ctx context.Context)
	Decided() bool
	Term() *election.Term
	Err() error
	Stalled() error
}

// manager holds what all supervisors share.
type manager struct {
	options *Options
	lineup  lineup
	// changes is told of everything that a supervisor may be waiting for.
	changes    *notify.Signal
	clients    *daemonClients
	catalog    *catalog.Catalog
	informers  *informers.Set
	leadership leadership
	guard      *stock.Guard     // nil if it is turned off, or there is nothing to guard
	incumbent  *stock.Incumbent // nil unless the program yields to another daemon

	settings map[string]string
	// unattended is from the latest report.
	unattended atomic.Pointer[[]stockpod.Unattended]

	records     []*state.Record // one for each row of the table
	supervisors []*supervisor   // one for each row that is turned on
}

// Run runs the controllers until ctx ends, and then hands over. It returns an
// error at once for bad configuration, and otherwise none but an ExitStatus.
func Run(ctx context.Context, options *Options) error {
	m, err := newManager(ctx, options)
	if err != nil {
		return err
	}
	var server *serving.Server
	if !m.lineup.onlyShadows() || options.given("secure-port") {
		if server, err = options.serving.Listen(); err != nil {
			return err
		}
	}

	// Nothing is logged until here, so that bad configuration costs one line.
	klog.FromContext(ctx).Info("Starting", "version", options.program.Version, "server", m.clients.config.Host)
	if options.program.OnStart != nil {
		options.program.OnStart(klog.FromContext(ctx))
	}
	m.addControllers(ctx)
	exported.Store(m)
	controllermetrics.Register()
	if len(m.supervisors) == 0 {
		klog.FromContext(ctx).
			Error(nil, "--controllers turns every controller off, so nothing runs while this replica leads. Is '*' missing?")
	}
	if server != nil {
		// Probes are answered until the hand-over is complete.
		serveCtx, stopServing := context.WithCancel(context.WithoutCancel(ctx))
		defer stopServing()
		closed, err := server.Start(serveCtx, m)
		if err != nil {
			return err
		}
		defer func() { stopServing(); <-closed }()
	}
	defer m.notifySystemd(ctx)()
	if limit := options.shadow.duration; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if err := m.run(ctx); err != nil || !m.lineup.onlyShadows() {
		return err
	}
	return m.concludeShadowing()
}

func newManager(ctx context.Context, options *Options) (*manager, error) {
	lineup, err := options.lineup()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(options.validateControllers(), options.validate()); err != nil {
		return nil, err
	}
	declared, err := options.stockControllers()
	if err != nil {
		return nil, err
	}
	config, err := options.restConfig()
	if err != nil {
		return nil, err
	}
	followCertificate(config)
	m := &manager{options: options, lineup: lineup, changes: &notify.Signal{}}
	if options.program.Settings != nil {
		m.settings = options.program.Settings()
	}
	if m.clients, err = newDaemonClients(config, options.program.PodAnnotations); err != nil {
		return nil, err
	}
	m.catalog = catalog.New(m.clients.discovery, m.clients.metadata, m.changes)
	m.informers = informers.NewSet(klog.FromContext(ctx),
		informers.Server{Metadata: m.clients.metadata, Ready: m.clients.serverReady}, m.changes)
	m.guard, m.incumbent = m.newGuard(declared), m.newIncumbent()
	if m.leadership, err = m.newLeadership(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *manager) newLeadership() (leadership, error) {
	if !m.options.election.LeaderElect || m.lineup.onlyShadows() {
		return election.NewUnopposed(), nil
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("finding a name for this replica: %w", err)
	}
	return election.New(election.Config{
		LeaderElectionConfiguration: m.options.election,
		Client:                      m.clients.election,
		Identity:                    host + "_" + string(uuid.NewUUID()),
		Report:                      m.report,
		Shared:                      m.options.program.SharesLease,
		Informers:                   m.informers,
		Changes:                     m.changes,
	})
}

func (m *manager) addControllers(ctx context.Context) {
	for _, row := range m.options.program.Controllers {
		logger := klog.LoggerWithValues(klog.FromContext(ctx), "controller", row.Name)
		choice, pending := m.lineup.run[row.Name], m.newPendingWrites(klog.FromContext(ctx), row.Name)
		if choice == roster.Off && pending == nil {
			m.records = append(m.records, state.NewRecord(logger, row.Name, status.Disabled, "--controllers leaves it out"))
			continue
		}
		if pending != nil && row.SyncPeriod != nil {
			pending.AllowForPolling(*row.SyncPeriod)
		}
		record := state.NewRecord(logger, row.Name, status.Waiting, "contacting the API server")
		m.records = append(m.records, record)
		m.supervisors = append(m.supervisors,
			&supervisor{manager: m, row: row, pending: pending, logger: logger, record: record})
	}
}

func (m *manager) run(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	// The Lease is renewed until the last worker has stopped, and released then.
	backgroundCtx, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBackground()

	background.Go(func() { memory.Manage(backgroundCtx) })
	background.Go(func() { processors.Manage(backgroundCtx) })
	background.Go(func() { m.informers.Run(backgroundCtx) })
	background.Go(
		func() { m.catalog.Run(backgroundCtx, m.informers, !m.lineup.onlyShadows()) },
	) // no controller's read role covers CRDs
	if !m.changes.Wait(ctx, m.reachedAPIServer) {
		return nil
	}
	if err := m.adoptStock(ctx); err != nil {
		return err
	}
	for _, s := range m.supervisors {
		s.disableIfUnserved() // before the election, or this replica would seem able to run more than the leader
	}
	background.Go(func() { m.leadership.Run(backgroundCtx) })
	if m.guard != nil {
		background.Go(func() { m.guard.Run(backgroundCtx) })
	}
	if m.incumbent != nil {
		background.Go(func() { m.incumbent.Run(backgroundCtx) })
	}
	// A replica that leads before it lists needs no catch-up.
	if !m.changes.Wait(ctx, m.leadership.Decided) {
		return nil
	}

	var supervisors sync.WaitGroup
	for _, s := range m.supervisors {
		supervisors.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()
	klog.FromContext(ctx).Info("Stopping")
	supervisors.Wait()
	return nil
}

func (m *manager) reachedAPIServer() bool {
	err := m.catalog.Err()
	if err != nil && !errors.Is(err, catalog.ErrNotAskedYet) {
		for _, s := range m.supervisors {
			s.record.Enter(status.Waiting, "cannot reach the API server: "+err.Error())
		}
	}
	return err == nil
}
