package command

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/why"
)

// mostCauses and mostFindings keep an answer to a screen or two.
const mostCauses, mostFindings = 5, 20

func (p *plugin) whyCommand() *cobra.Command {
	var everywhere bool
	cmd := &cobra.Command{
		Use:   "why [KIND/NAME]",
		Short: "Explain why an object is stuck, or list all that is, by root cause",
		Long: "Explain why an object of any kind is stuck, down to the thing to fix, whoever runs its controller.\n" +
			"With no object, list all that is stuck in the namespace, grouped by root cause.",
		Example: "  kubectl reeve why node/worker-3\n" +
			"  kubectl reeve why -n shop statefulset/db\n" +
			"  kubectl reeve why -n shop\n" +
			"  kubectl reeve why -A",
		ValidArgsFunction: p.completeTarget,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return p.sweep(cmd.Context(), everywhere)
			case everywhere:
				return errors.New("--all-namespaces takes no object: name its namespace with -n")
			}
			return p.explain(cmd.Context(), args)
		},
	}
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "List all that is stuck in the cluster.")
	return cmd
}

func (p *plugin) explain(ctx context.Context, args []string) error {
	kind, key, err := why.ParseTarget(args)
	if err != nil {
		return err
	}
	c, err := p.connect()
	if err == nil && key.Namespace == "" {
		key.Namespace, err = p.namespace()
	}
	if err != nil {
		return err
	}
	answer, err := why.Ask(ctx, c, kind, key)
	if err != nil {
		return err
	}
	p.exitWith(exitTrouble, answer.Stuck)
	p.exitWith(exitNoAnswer, answer.Incomplete && !answer.Stuck)
	if p.format != forPeople {
		return p.out.data(p.format, answer)
	}
	for _, verdict := range answer.Verdicts {
		shade := green
		if verdict.Stuck {
			shade = red
		} else if verdict.HasUnseen() {
			shade = yellow
		}
		p.out.cause(shade, verdict.Cause, 0, true)
	}
	return nil
}

func (p *plugin) sweep(ctx context.Context, everywhere bool) error {
	c, err := p.connect()
	var namespace string
	if err == nil && !everywhere {
		namespace, err = p.namespace()
	}
	if err != nil {
		return err
	}
	report, err := why.Sweep(ctx, c, strings.TrimSpace(namespace))
	if err != nil {
		return err
	}
	p.exitWith(exitTrouble, report.Stuck > 0)
	p.exitWith(exitNoAnswer, report.Stuck == 0 && len(report.Unseen) > 0)
	if p.format != forPeople {
		return p.out.data(p.format, report)
	}
	p.out.report(report)
	return nil
}

func (p *printer) report(r why.Report) {
	for i, f := range r.Findings[:min(len(r.Findings), mostFindings)] {
		p.line(map[bool]colour{true: yellow, false: red}[f.Minor], "%d. %s.", i+1, strings.TrimRight(f.Message, ". \r\n"))
		p.line(plain, "  It holds up %s: %s.", text.Count(len(f.Objects), "object"), text.Few(f.Objects))
		p.cause(plain, f.Example, 1, true)
		p.line(plain, "")
	}
	if more := len(r.Findings) - mostFindings; more > 0 {
		p.line(plain, "And %d more, which -o yaml lists.", more)
	}
	for _, unseen := range r.Unseen {
		p.line(yellow, "Not seen: %s.", strings.TrimRight(unseen, ". \r\n"))
	}
	scope := "the cluster"
	if r.Namespace != "" {
		scope = "namespace " + r.Namespace
	}
	switch checked := text.Count(r.Checked, "object"); {
	case r.Stuck > 0:
		p.line(plain, "Stuck in %s: %d of %s, with %s.", scope, r.Stuck, checked, text.Count(len(r.Findings), "root cause"))
	case len(r.Unseen) > 0:
		p.line(yellow, "Only part of %s could be seen: %s, none of them known to be stuck.", scope, checked)
	default:
		p.line(green, "Nothing is stuck in %s: %s checked.", scope, checked)
	}
	if r.WithoutSecrets {
		p.line(plain, "Secrets are left out, since you may not list them.")
	}
}

// cause prints a chain as one sentence, with each link indented under what it explains.
func (p *printer) cause(shade colour, c why.Cause, depth int, withTry bool) {
	indent, message, end := strings.Repeat("  ", depth), strings.TrimRight(c.Message, ". \r\n"), "."
	switch {
	case strings.HasSuffix(message, "?"):
		end = ""
	case len(c.Causes) == 0:
	case depth == 0 && !strings.Contains(message, ": "):
		end = ":"
	default:
		end = ";"
	}
	p.line(shade, "%s%s%s", indent, message, end)
	for i, next := range c.Causes[:min(len(c.Causes), mostCauses)] {
		// One command serves for a run of pods with the same kind of trouble.
		p.cause(plain, next, depth+1, i == 0 || next.Reason != c.Causes[i-1].Reason)
	}
	if more := len(c.Causes) - mostCauses; more > 0 {
		p.line(plain, "%s  and %d more, which -o yaml lists.", indent, more)
	}
	if c.Try != "" && withTry {
		p.line(faint, "%s  Try: %s", indent, c.Try)
	}
}
