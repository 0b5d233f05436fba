package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/internal/shadow"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// ExitStatus is the error with which Run asks for a status other than 0. It has printed why.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type shadowOptions struct {
	controllers      []string
	settle, duration time.Duration
}

func (o *shadowOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(
		&o.controllers,
		"shadow",
		nil,
		"Controllers to run beside the program that does their job, in the syntax of --controllers, which then defaults to none. "+
			"They change nothing, and report each write that they still want after the settling time. "+
			"A process that only shadows takes no Lease, serves only if --secure-port is given, and exits with 0 for agreement, 2 for disagreement and 3 if it cannot tell.",
	)
	flags.DurationVar(&o.settle, "shadow-settle", o.settle,
		"How long the incumbent gets to make a shadow's write unnecessary.")
	flags.DurationVar(&o.duration, "shadow-for", 0,
		"Stop a process that only shadows after this long. By default it runs until it is interrupted.")
}

// lineup is what --controllers and --shadow make of each row.
type lineup struct {
	run, shadow map[string]roster.Choice
	// excluded are turned off in so many words. unused are meant to run nowhere.
	excluded, unused []string
}

func (l lineup) shadows(name string) bool { return l.shadow[name] != roster.Off }

func (l lineup) enables(name string) bool { return l.run[name] != roster.Off || l.shadows(name) }

// onlyShadows reports whether the process must write nothing at all.
func (l lineup) onlyShadows() bool { return anyOn(l.shadow) && !anyOn(l.run) }

func anyOn(choices map[string]roster.Choice) bool {
	for _, choice := range choices {
		if choice != roster.Off {
			return true
		}
	}
	return false
}

func (o *Options) lineup() (lineup, error) {
	table, controllers, asked := o.program.Controllers, o.controllers, o.given("shadow")
	if asked && !o.given("controllers") {
		controllers = nil
	}
	if read := o.program.ReadControllers; read != nil && controllers != nil {
		controllers = read(controllers)
	}
	var l lineup
	var runErr, shadowErr error
	l.run, runErr = table.Choose("controllers", controllers)
	l.shadow, shadowErr = tableOfShadows(table).Choose("shadow", o.shadow.controllers)
	unused, unusedErr := table.Choose("unused-controllers", o.guard.unused)
	if err := errors.Join(runErr, shadowErr, unusedErr); err != nil {
		return l, err
	}
	l.excluded = table.Excluded(controllers)
	for _, row := range table {
		if unused[row.Name] != roster.Off {
			if l.run[row.Name] != roster.Off {
				return l, fmt.Errorf("%s is in both --controllers and --unused-controllers: add -%[1]s to one of them", row.Name)
			}
			l.unused = append(l.unused, row.Name)
		}
		if l.shadows(row.Name) && l.run[row.Name] != roster.Off {
			return l, fmt.Errorf("%s is in both --controllers and --shadow: add -%[1]s to one of them", row.Name)
		}
	}
	switch settle, duration := o.shadow.settle, o.shadow.duration; {
	case asked && !anyOn(l.shadow):
		// Or an empty variable in a script would start a daemon that takes the Lease.
		return l, errors.New("--shadow turns no controller on")
	case settle <= 0:
		return l, errors.New("--shadow-settle must be more than 0")
	case duration != 0 && !l.onlyShadows():
		return l, errors.New("--shadow-for is for a process that only shadows: give --shadow, and no --controllers")
	case duration != 0 && duration <= settle:
		return l, fmt.Errorf("--shadow-for (%s) must be longer than --shadow-settle (%s), or nothing could be found",
			duration, settle)
	}
	return l, nil
}

func tableOfShadows(table Table) Table {
	table = slices.Clone(table)
	for i, row := range table {
		if row.ShadowedOnlyByName {
			table[i].InStock, table[i].Group = false, ""
		}
	}
	return table
}

// newPendingWrites returns nil for a controller that is not shadowed.
func (m *manager) newPendingWrites(logger klog.Logger, controller string) *shadow.PendingWrites {
	if !m.lineup.shadows(controller) {
		return nil
	}
	var reporter shadow.Reporter = shadow.Log{Logger: logger}
	if m.lineup.onlyShadows() {
		reporter = shadow.Printer{Out: os.Stdout}
	}
	return shadow.NewPendingWrites(controller, m.options.shadow.settle, reporter, clock.RealClock{})
}

// adoptStock gives shadows the settings of the program that they are compared with.
func (m *manager) adoptStock(ctx context.Context) error {
	program := m.options.program
	if program.AdoptStock == nil ||
		!slices.ContainsFunc(program.Controllers,
			func(row Descriptor) bool { return row.InStock && m.lineup.shadows(row.Name) }) {
		return nil
	}
	mirrors, err := stockpod.List(ctx, m.clients.typed)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot read kube-controller-manager's flags, so the shadows have only their own")
		return nil
	}
	pods := make([]stockpod.Pod, len(mirrors))
	for i, mirror := range mirrors {
		pods[i] = stockpod.NewPod(mirror)
	}
	if err := program.AdoptStock(pods, m.lineup.shadows); err != nil {
		return err
	}
	if err := m.options.validateControllers(); err != nil {
		return fmt.Errorf("with the flags of %s: %w", stockpod.Program, err)
	}
	return nil
}

// concludeShadowing prints the summary of a process that only shadows.
func (m *manager) concludeShadowing() error {
	var summaries []shadow.Summary
	for _, s := range m.supervisors {
		if s.record.Status().State == status.Disabled {
			continue // stock has no such controller here either
		}
		summaries = append(summaries, s.pending.Summarize(s.record.Status(), m.lineup.shadow[s.row.Name] == roster.Named))
	}
	if verdict := (shadow.Printer{Out: os.Stdout}).Conclude(summaries); verdict != shadow.Agrees {
		return ExitStatus(verdict)
	}
	return nil
}
