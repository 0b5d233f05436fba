package command

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/why"
)

// mostCauses keeps an answer to a few lines.
const mostCauses = 5

func (p *plugin) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Explain why an object is stuck, down to the thing to fix",
		Long:  "Explain why an object is stuck, whoever runs its controller.\n\nThe kinds are " + why.KindNames() + ".",
		Example: "  kubectl reeve why node/worker-3\n" +
			"  kubectl reeve why -n shop pdb/web",
		ValidArgsFunction: p.completeTarget,
		RunE: func(cmd *cobra.Command, args []string) error {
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
			answer, err := why.Ask(cmd.Context(), c, kind, key)
			if err != nil {
				return err
			}
			p.exitWith(exitTrouble, answer.Stuck)
			if p.format != forPeople {
				return p.out.data(p.format, answer)
			}
			for _, verdict := range answer.Verdicts {
				p.out.cause(map[bool]colour{true: red, false: green}[verdict.Stuck], verdict.Cause, 0, true)
			}
			return nil
		},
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
