package main

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
)

func (t *tour) shadow(ctx context.Context) {
	t.say("A shadow changes nothing, and reports what the program that has the job leaves undone. Here that one is frozen.")
	if t.err != nil {
		return
	}
	t.err = t.reeve.Signal(syscall.SIGSTOP)
	t.kubectl(ctx, "scale deployment/web --replicas=5")
	const flags = "--shadow=deployment --shadow-settle=1s --shadow-for=5s"
	t.step("reeve-controller-manager "+flags, func() (string, error) {
		args := append(strings.Fields(flags), "--kubeconfig="+t.cluster.Kubeconfig)
		out, err := exec.CommandContext(ctx, t.daemon(), args...).Output()
		if !strings.Contains(string(out), "spec.replicas: 3 -> 5") {
			return string(out), errors.Join(errors.New("it should have shown the missing write"), err)
		}
		return string(out), nil
	})
	t.kubectl(ctx, "scale deployment/web --replicas=3")
	t.err = errors.Join(t.err, t.reeve.Signal(syscall.SIGCONT))
}
