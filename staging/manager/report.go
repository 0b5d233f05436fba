package manager

import (
	"slices"
	"sync/atomic"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/reeve-k8s/reeve/staging/internal/expiry"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// report is what this replica says on the Lease when it leads.
func (m *manager) report(previous status.Report) status.Report {
	evidence, known := m.stockEvidence()
	report := status.Report{
		Version: m.options.program.Version, Controllers: m.Controllers(), Settings: m.settings,
		Stock: evidence.Hints, Unused: m.lineup.unused, Dropped: m.dropped(previous, evidence),
		CredentialExpiry: expiry.Of(clientCredential),
	}
	if known || m.guard == nil {
		covered := slices.Concat(report.Runnable(), report.Unused)
		served := slices.DeleteFunc(slices.Clone(m.options.program.Controllers),
			func(row Descriptor) bool { return !m.serves(row) })
		report.Unattended = evidence.Unattended(stockpod.Duties{
			Shared: served.Shared(
				func(flag string) bool { return m.settings[flag] == "true" || evidence.HasSwitch(flag) },
			),
			Dropped: report.Dropped,
			Covered: func(name string) bool { return slices.Contains(covered, name) },
		})
	}
	m.unattended.Store(&report.Unattended)
	return report
}

// dropped returns what earlier leaders ran, and this replica was told nothing about. Stock's flags
// may be out of sight, and an add-on has none, so nothing else would show that those have stopped.
func (m *manager) dropped(previous status.Report, evidence stockpod.Evidence) []string {
	var names []string
	earlier := slices.Concat(previous.Dropped, previous.Ran())
	for _, row := range m.options.program.Controllers {
		ran := slices.Contains(earlier, row.Name)
		told := m.lineup.enables(row.Name) && m.missingKey(row) == "" || slices.Contains(m.lineup.excluded, row.Name) ||
			slices.Contains(m.lineup.unused, row.Name)
		if answer, _ := evidence.Runs(row.Words()); ran && !told && (!row.InStock || answer != stockpod.Yes) {
			names = append(names, row.Name)
		}
	}
	return names
}

var (
	namedMetric = metrics.NewDesc("reeve_controller_named",
		"1 for each controller that --controllers asks for by name or group, and that therefore must not wait.",
		[]string{"controller"}, nil, metrics.ALPHA, "")
	unattendedMetric = metrics.NewDesc("reeve_controller_unattended",
		"1, on the leader, for each controller that neither it nor kube-controller-manager runs, though somebody should.",
		[]string{"controller"}, nil, metrics.ALPHA, "")

	// exported is the manager that those are about.
	exported atomic.Pointer[manager]
)

func init() {
	legacyregistry.CustomMustRegister(&reportCollector{})
}

type reportCollector struct {
	metrics.BaseStableCollector
}

func (*reportCollector) DescribeWithStability(out chan<- *metrics.Desc) {
	out <- namedMetric
	out <- unattendedMetric
}

func (*reportCollector) CollectWithStability(out chan<- metrics.Metric) {
	m := exported.Load()
	if m == nil {
		return
	}
	for _, controller := range m.Controllers() {
		if controller.Named {
			out <- metrics.NewLazyConstMetric(namedMetric, metrics.GaugeValue, 1, controller.Name)
		}
	}
	if m.leadership.Term() == nil {
		return
	}
	if !m.options.election.LeaderElect {
		m.report(status.Report{}) // no renewal does
	}
	if unattended := m.unattended.Load(); unattended != nil {
		for _, group := range *unattended {
			for _, name := range group.Controllers {
				out <- metrics.NewLazyConstMetric(unattendedMetric, metrics.GaugeValue, 1, name)
			}
		}
	}
}
