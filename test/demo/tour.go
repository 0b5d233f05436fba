package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
)

const stepTimeout = time.Minute

// tour runs steps and prints their real results. After a step fails, the rest
// do nothing, so that a stop reads as a plain list.
type tour struct {
	cluster *cluster.Cluster
	reeve   *cluster.Reeve
	midoNet *fakemidonet.Server
	cloud   *fakeaws.Cloud
	err     error
}

func (t *tour) run(ctx context.Context) error {
	for _, stop := range []func(context.Context){t.swap, t.controllers, t.budgets, t.why, t.rollout, t.shadow, t.plants, t.gameServers, t.network, t.nodeRepair} {
		stop(ctx)
	}
	if t.err == nil {
		fmt.Println("\nEvery step passed.")
	}
	return t.err
}

func (t *tour) controllers(ctx context.Context) {
	t.say("Reeve says what each controller is doing.")
	t.step("GET /controllers", func() (string, error) {
		statuses, err := t.reeve.Controllers(ctx)
		var lines []string
		for _, status := range statuses {
			lines = append(lines, fmt.Sprintf("%-62s %-8s %s", status.Name, status.State, status.Reason))
		}
		return strings.Join(lines, "\n"), err
	})
}

func (t *tour) say(text string) {
	if t.err == nil {
		fmt.Printf("\n== %s\n", text)
	}
}

func (t *tour) step(title string, do func() (string, error)) {
	if t.err != nil {
		return
	}
	fmt.Println("$", title)
	result, err := do()
	for line := range strings.Lines(result) {
		fmt.Println("   ", strings.TrimRight(line, " \n"))
	}
	if err != nil {
		t.err = fmt.Errorf("%s: %w", title, err)
	}
}

// kubectl runs a command whose arguments hold no spaces.
func (t *tour) kubectl(ctx context.Context, command string) {
	t.step("kubectl "+command, func() (string, error) { return t.cluster.Kubectl(ctx, "", strings.Fields(command)...) })
}

// await quietly repeats a kubectl command until it prints want.
func (t *tour) await(ctx context.Context, command, want string) {
	if t.err != nil {
		return
	}
	t.err = cluster.Await(ctx, stepTimeout, func(ctx context.Context) error {
		have, err := t.cluster.Kubectl(ctx, "", strings.Fields(command)...)
		if err == nil && have != want {
			return fmt.Errorf("kubectl %s printed %q, not %q", command, have, want)
		}
		return err
	})
}
