package manager

import (
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apiserver/pkg/server/healthz"

	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/status"
)

// Live implements serving.Daemon. It depends on no server: a restart would not bring one back.
func (m *manager) Live() error {
	for _, record := range m.records {
		if err := record.Hung(); err != nil {
			return err
		}
	}
	return m.leadership.Stalled()
}

// HealthChecks implements serving.Daemon, with stock's names. A controller that merely fails passes its check,
// since the kubelet would restart all the others for it.
func (m *manager) HealthChecks() []healthz.HealthChecker {
	named := func(name string, check func() error) healthz.HealthChecker {
		return healthz.NamedCheck(name, func(*http.Request) error { return check() })
	}
	checks := []healthz.HealthChecker{named("leaderElection", m.leadership.Stalled)}
	for _, s := range m.supervisors {
		checks = append(checks, named(s.row.Name, s.record.Hung))
	}
	return checks
}

// Ready implements serving.Daemon.
func (m *manager) Ready() error {
	if err := m.catalog.Err(); err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	if err := m.informers.Unconfirmed(); err != nil {
		return fmt.Errorf("the caches may be out of date: %w", err)
	}
	for _, s := range m.supervisors {
		if controller := s.status(); !s.ready.Load() || controller.Overdue() {
			return fmt.Errorf("%s is %s: %s", controller.Name, controller.State, controller.Reason)
		}
	}
	return m.leadership.Err()
}

// Controllers implements serving.Daemon.
func (m *manager) Controllers() []status.Controller {
	controllers := make([]status.Controller, len(m.records))
	for i, record := range m.records {
		controllers[i] = record.Status()
		if j := slices.IndexFunc(m.supervisors, func(s *supervisor) bool { return s.record == record }); j >= 0 {
			controllers[i] = m.supervisors[j].status()
		}
	}
	return controllers
}

func (s *supervisor) status() status.Controller {
	controller, ready := s.record.Status(), s.ready.Load()
	controller.Shadow, controller.Named = s.pending != nil, s.lineup.run[s.row.Name] == roster.Named
	controller.Starting = !ready && controller.State == status.Waiting
	controller.Blocked = !ready && controller.State == status.Failing
	return controller
}
