package command

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

func (p *plugin) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the leader, the version and each controller's state, for every Reeve Lease",
		Args:  cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := p.connect()
			if err != nil {
				return err
			}
			// Only -n narrows it: the context's namespace is where the user's applications are.
			reeves, err := managers.Reeves(cmd.Context(), c, *p.flags.Namespace)
			if err != nil {
				return err
			}
			// The right to read Leases is enough for all else.
			var machines []managers.Machine
			if survey, err := managers.Take(cmd.Context(), c); err == nil {
				if namespace := *p.flags.Namespace; namespace == "" || namespace == metav1.NamespaceSystem {
					machines = survey.Machines()
					p.exitWith(exitTrouble, machines != nil && survey.Stock.Expired)
				}
				for i := range reeves {
					if strings.HasPrefix(reeves[i].Lease, metav1.NamespaceSystem+"/") {
						survey.AddIgnored(&reeves[i])
					}
				}
			}
			p.exitWith(exitTrouble, len(reeves) == 0 && machines == nil)
			for _, reeve := range reeves {
				p.exitWith(exitTrouble, !reeve.Healthy(c.Clock.Now()))
			}
			if p.format != forPeople {
				return p.out.data(p.format, struct {
					Managers []managers.Reeve   `json:"managers"`
					Machines []managers.Machine `json:"machines,omitempty"`
				}{reeves, machines})
			}
			p.out.status(machines, reeves, c.Clock.Now())
			return nil
		},
	}
}

func (p *printer) status(machines []managers.Machine, reeves []managers.Reeve, now time.Time) {
	if machines != nil {
		p.machines(machines)
	} else if len(reeves) == 0 {
		p.line(plain, "No Reeve has published its state: none has led here, or it runs with --leader-elect=false.")
	}
	for i, reeve := range reeves {
		if i > 0 || machines != nil {
			p.line(plain, "")
		}
		p.reeve(reeve, now)
		p.faults(reeve, now)
	}
}

func (p *printer) machines(machines []managers.Machine) {
	width := len("NODE")
	for _, m := range machines {
		width = max(width, len(m.Node))
	}
	const row = "%-*s  %-23s  %-9s  %s"
	p.line(plain, row, width, "NODE", "RUNS", "ROLE", "IMAGE")
	for _, m := range machines {
		shade, program, role := plain, stockpod.Program, "standby"
		if m.Reeve {
			program = "Reeve"
		}
		if m.Leads {
			role = "leader"
		} else if m.Down {
			shade, role = red, "not ready"
		}
		p.line(shade, row, width, m.Node, program, role, m.Image)
	}
}

func (p *printer) reeve(r managers.Reeve, now time.Time) {
	switch ago := text.Span(r.RenewedAt, now); {
	case r.Stale && r.Leader == "":
		p.line(red, "Lease %s is STALE: it was released %s ago, and no replica has taken it. Reeve %s last said:", r.Lease, ago, r.Version)
	case r.Stale:
		p.line(red, "Lease %s is STALE: %s last renewed it %s ago. Reeve %s last said:", r.Lease, r.Leader, ago, r.Version)
	default:
		p.line(plain, "Lease %s is held by %s, which runs Reeve %s.", r.Lease, r.Leader, r.Version)
	}
	if r.Error != "" {
		p.line(red, "%s", r.Error)
		return
	}
	width := len("CONTROLLER")
	for _, c := range r.Controllers {
		width = max(width, len(c.Name))
	}
	const row = "%-*s  %-*s  %-6s  %s"
	stateWidth, suffix := len(status.Running), ""
	for _, c := range r.Controllers {
		stateWidth = max(stateWidth, len(c.State))
	}
	if r.Stale {
		suffix = " (stale)"
	}
	p.line(plain, row, width, "CONTROLLER", stateWidth+len(suffix), "STATE", "FOR", "REASON")
	for _, c := range r.Controllers {
		shade := map[status.State]colour{status.Running: green, status.Failing: red, status.Waiting: yellow}[c.State]
		if c.Overdue() {
			shade = red
		}
		if r.Stale {
			shade, now = faint, r.RenewedAt
		}
		p.line(shade, row, width, c.Name, stateWidth, string(c.State)+suffix, text.Span(c.Since, now), c.Reason)
	}
}

// faults prints those that the table does not show.
func (p *printer) faults(r managers.Reeve, now time.Time) {
	if expiring := r.Expiring(now); expiring != "" {
		p.line(red, "Renew the credentials: %s.", expiring)
	}
	if r.Stale {
		return
	}
	for _, u := range r.Unattended {
		p.line(red, "Nobody runs %s: %s.", strings.Join(u.Controllers, ", "), u.Reason)
	}
	for _, difference := range r.Differences() {
		p.line(red, "The replicas differ: %s.", difference)
	}
}
