package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reeve-k8s/reeve/staging/internal/stock"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

type guardOptions struct {
	off           bool
	stock, unused []string
}

func (o *guardOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(
		&o.stock,
		"stock-controllers",
		nil,
		"A copy of kube-controller-manager's --controllers, for where it has no mirror pod. Only what that leaves out is run. "+
			"Without it, its controllers wait for as long as it holds its Lease or answers a probe.",
	)
	flags.StringSliceVar(
		&o.unused,
		"unused-controllers",
		nil,
		"Controllers that neither this daemon nor kube-controller-manager is meant to run. Otherwise it is a fault if nobody runs one of kube-controller-manager's.",
	)
	flags.BoolVar(&o.off, "ignore-stock-manager", false,
		"Run controllers even if kube-controller-manager seems to run them too. Two writers can do harm.")
}

// stockControllers returns the value of --stock-controllers, or nil. Whatever that does not
// turn on counts as let go, so anything that looks like a slip is refused.
func (o *Options) stockControllers() (stockpod.Controllers, error) {
	if o.guard.stock == nil {
		return nil, nil
	}
	ours := slices.Concat(o.program.Controllers.Shared(func(string) bool { return true })...)
	list := roster.ListItems([]string{strings.ToLower(strings.Join(o.guard.stock, ","))})
	for _, item := range list {
		name := strings.TrimPrefix(item, "-")
		switch nearest := roster.Nearest(name, ours); {
		case item == "*" || slices.Contains(ours, name) || stockpod.IsEssential(name):
		case nearest != "":
			return nil, fmt.Errorf(
				"--stock-controllers: kube-controller-manager has no controller %q; the nearest name is %q",
				name,
				nearest,
			)
		case name == roster.BuiltinGroup || len(validation.IsDNS1123Label(name)) > 0:
			return nil, fmt.Errorf(
				"--stock-controllers: kube-controller-manager would not take %q; copy the value of its --controllers",
				item,
			)
		}
	}
	if !slices.ContainsFunc(list, func(item string) bool { return !strings.HasPrefix(item, "-") }) {
		return nil, errors.New(
			"--stock-controllers turns no controller on: copy all of kube-controller-manager's --controllers, which is '*' if it has none",
		)
	}
	return list, nil
}

// newGuard returns nil if the guard is off. It also watches for a daemon that runs
// none of stock's controllers, since that may be just why nobody runs them.
func (m *manager) newGuard(declared stockpod.Controllers) *stock.Guard {
	table := m.options.program.Controllers
	if m.options.guard.off || m.lineup.onlyShadows() ||
		!slices.ContainsFunc(table, func(row Descriptor) bool { return row.InStock }) {
		return nil
	}
	return stock.New(stock.Config{
		Client:    m.clients.typed,
		Informers: m.informers,
		Changes:   m.changes,
		Declared:  declared,
		Probe:     slices.ContainsFunc(table, m.guards),
		Insist: slices.ContainsFunc(table,
			func(row Descriptor) bool { return m.guards(row) && m.lineup.run[row.Name] == roster.Named }),
	})
}

func (m *manager) newIncumbent() *stock.Incumbent {
	lease, own := m.options.program.YieldsTo, m.options.election
	if lease == "" || m.lineup.onlyShadows() ||
		own.ResourceName == lease && own.ResourceNamespace == metav1.NamespaceSystem {
		return nil
	}
	return stock.NewIncumbent(m.clients.typed, m.informers, m.changes, lease)
}

func (m *manager) guards(row Descriptor) bool {
	return row.InStock && !m.options.guard.off && m.lineup.run[row.Name] != roster.Off
}

func (m *manager) inspected(resource schema.GroupResource) bool {
	return slices.ContainsFunc(m.options.program.Controllers, func(row Descriptor) bool {
		return m.guards(row) &&
			slices.ContainsFunc(row.Owns, func(fields roster.Fields) bool { return fields.Resource == resource })
	})
}

func (m *manager) stockEvidence() (evidence stockpod.Evidence, known bool) {
	if m.guard == nil {
		return stockpod.Evidence{}, false
	}
	return m.guard.Evidence()
}

func (m *manager) stockPods() []stockpod.Pod {
	evidence, _ := m.stockEvidence()
	return evidence.Pods
}

func sameFlags(a, b []stockpod.Pod) bool {
	return slices.EqualFunc(a, b, func(a, b stockpod.Pod) bool { return slices.Equal(a.Command, b.Command) })
}

func (s *supervisor) guarded() bool { return s.guards(s.row) }

func (s *supervisor) verdict() stock.Verdict {
	switch {
	case s.guarded():
		return s.guard.Judge(stock.Controller{Name: s.row.Name, Aliases: s.row.Aliases})
	case s.incumbent != nil && s.pending == nil:
		return s.incumbent.Judge(s.row.Name, s.row.InStock)
	}
	return stock.Verdict{}
}

// awaitGuard waits until the controller has a job, and for evidence that stock does not do it.
// It returns false if ctx ends first.
func (s *supervisor) awaitGuard(ctx context.Context) bool {
	released := s.changes.Wait(ctx, func() bool {
		if s.disableIfUnserved() {
			return false
		}
		verdict := s.verdict()
		if verdict.Hold == "" {
			return true
		}
		s.replaceCaches(nil)
		s.ready.Store(!verdict.Provisional && !verdict.Failed)
		if verdict.Failed {
			s.record.Enter(status.Failing, verdict.Hold)
		} else {
			s.record.Enter(status.Waiting, verdict.Hold)
		}
		return false
	})
	// Not the present time: caches that others, released with us, have just started would need a catch-up.
	if s.guarded() {
		s.noteWriter(s.guard.Updated())
	} else if s.incumbent != nil {
		s.noteWriter(s.incumbent.Updated())
	}
	return released
}

// catchStockWrites has the guard look at what the started controller's caches receive, on a standby too.
func (s *supervisor) catchStockWrites() (stop func(), err error) {
	if !s.guarded() {
		return func() {}, nil
	}
	return s.guard.CatchWrites(s.caches, s.row.Name, s.row.Owns)
}
