package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Process is a program that the cluster started.
type Process struct {
	// LogFile holds what it has printed.
	LogFile string

	cmd    *exec.Cmd
	exited chan struct{}
	err    error
}

// StartProcess starts a program that ends with the cluster at the latest.
func (c *Cluster) StartProcess(program string, args ...string) (*Process, error) {
	return c.StartProcessWith(nil, program, args...)
}

// StartProcessWith is StartProcess with environment variables, as NAME=value.
func (c *Cluster) StartProcessWith(variables []string, program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{LogFile: log.Name(), cmd: exec.CommandContext(context.Background(), program, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// With no more than this, it cannot find the user's kubeconfig, proxy or cloud credentials.
	p.cmd.Env = append([]string{"HOME=" + c.Dir, "GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true"}, variables...)
	p.cmd.SysProcAttr = childAttributes()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the process to end, and returns an error unless its status was 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("%s is still running: %w", p.cmd.Path, ctx.Err())
	}
}

// ExitCode returns the status of a process that has ended.
func (p *Process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it fails only if the process has ended
	<-p.exited
}

// Log returns what the process has printed so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Tail returns the last lines of the log.
func (p *Process) Tail(lines int) string {
	all := strings.Split(p.Log(), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Await polls check until it returns nil, and gives up if the process ends.
func (p *Process) Await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(fmt.Errorf("the process ended: %v", p.Wait(ctx))) }() //nolint:errorlint // the error may be nil
	if err := Await(ctx, startTimeout, check); err != nil {
		return fmt.Errorf("waiting until %s: %w\n%s", what, err, p.Tail(20))
	}
	return nil
}
