package manager

import (
	"fmt"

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

// Ready implements serving.Daemon.
func (m *manager) Ready() error {
	if err := m.catalog.Err(); err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	for _, s := range m.supervisors {
		if !s.ready.Load() {
			controller := s.record.Status()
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
		controllers[i].Shadow = m.lineup.shadows(controllers[i].Name)
	}
	return controllers
}

func (m *manager) report() status.Report {
	return status.Report{Version: m.options.program.Version, Controllers: m.Controllers(), Settings: m.settings}
}
