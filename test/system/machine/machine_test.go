//go:build system

// Package machine follows the manual on a machine made of namespaces, in which a
// real systemd, containerd, kubelet and kubeadm run a real release. It needs root.
package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const (
	root = "../../.."
	// timeout is generous, since no test measures speed.
	timeout = 4 * time.Minute
	// askDaemon is the manual's way to read the daemon's port. A path follows.
	askDaemon = "kubectl --server https://localhost:10262 --insecure-skip-tls-verify get --raw "
)

// machine is a kubeadm control plane of one Node, cp-1, with no pod network.
// Commands run as root, in a folder with build/, dist/ and testdata/.
type machine struct {
	t    *testing.T
	init int
}

func boot(t *testing.T) *machine {
	t.Helper()
	m := powerOn(t)
	m.run("testdata/kubeadm-init.sh")
	return m
}

// powerOn returns a machine on which kubeadm has yet to run, with /root/kubeadm.yaml.
func powerOn(t *testing.T) *machine {
	t.Helper()
	dist, programs := os.Getenv("REEVE_DIST"), os.Getenv("REEVE_KUBERNETES")
	if os.Geteuid() != 0 || dist == "" || programs == "" {
		t.Fatal("These tests need root and a release: run them with make test-system.")
	}
	var console bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), "testdata/boot.sh",
		t.TempDir(), newCgroup(t), harness.Try(filepath.Abs(root)).Must(t), dist, programs)
	cmd.Stdout, cmd.Stderr = &console, &console
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	harness.Must(t, cmd.Start())
	m := &machine{t: t, init: cmd.Process.Pid}
	t.Cleanup(func() {
		if t.Failed() {
			report, _ := m.try(context.WithoutCancel(t.Context()), "testdata/report.sh") // whatever it gives
			t.Log(report)
		}
		// This ends everything in the machine, and fails only if that has ended.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if console.Len() > 0 {
			t.Logf("The console:\n%s", &console)
		}
	})
	m.awaitFor(harness.Timeout, "systemctl is-system-running", "running")
	m.run("testdata/images.sh")
	return m
}

// newCgroup makes a cgroup under this process's own.
func newCgroup(t *testing.T) string {
	t.Helper()
	mount := regexp.MustCompile(`(?m)^\S+ (\S+) cgroup2 `).
		FindSubmatch(harness.Try(os.ReadFile("/proc/self/mounts")).Must(t))
	own := regexp.MustCompile(`(?m)^0::(.*)$`).FindSubmatch(harness.Try(os.ReadFile("/proc/self/cgroup")).Must(t))
	if mount == nil || own == nil {
		t.Fatal("These tests need cgroup v2 to be mounted.")
	}
	parent := filepath.Join(string(mount[1]), string(own[1]))
	cgroup := harness.Try(os.MkdirTemp(parent, "reeve-test-")).Must(t) //nolint:usetesting // it is a cgroup
	t.Cleanup(func() {
		harness.Must(
			t,
			cluster.Await(
				context.WithoutCancel(t.Context()),
				harness.Timeout,
				func(context.Context) error { return removeCgroup(cgroup) },
			),
		)
	})
	return cgroup
}

func removeCgroup(cgroup string) error {
	var folders []string
	err := filepath.WalkDir(cgroup, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return err
	})
	for _, folder := range slices.Backward(folders) {
		err = errors.Join(err, os.Remove(folder))
	}
	return err
}

// try returns what a script printed, and puts its standard error in the error.
func (m *machine) try(ctx context.Context, script string) (string, error) {
	// Until systemd is the first process, its root is still the host's.
	if name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", m.init)); err != nil || string(name) != "systemd\n" {
		return "", errors.Join(errors.New("the machine has not booted"), err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(
		ctx,
		"nsenter",
		"--target",
		strconv.Itoa(m.init),
		"--mount",
		"--pid",
		"--net",
		"--uts",
		"--ipc",
		"--cgroup",
		"bash",
		"-euo",
		"pipefail",
		"-c",
		"cd /src\n"+script,
	)
	cmd.Env = []string{"HOME=/root", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "ARCH=" + runtime.GOARCH}
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s\n%w:\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (m *machine) run(script string) string {
	m.t.Helper()
	return harness.Try(m.try(m.t.Context(), script)).Must(m.t)
}

// follow runs the commands under a heading, after setting the variables that the page asks for.
func (m *machine) follow(page *manual.Page, heading string, variables ...string) {
	m.t.Helper()
	m.t.Logf("%s %s", time.Now().Format(time.TimeOnly), heading)
	var script strings.Builder
	for _, variable := range variables {
		script.WriteString("export " + variable + "\n")
	}
	m.run(script.String() + page.Commands(heading))
}

func (m *machine) check(ctx context.Context, script, want string) error {
	have, err := m.try(ctx, script)
	if err == nil && have != want {
		return fmt.Errorf("%s\nwant %q\nhave %q", script, want, have)
	}
	return err
}

// want fails the test unless the script prints exactly this.
func (m *machine) want(script, want string) {
	m.t.Helper()
	harness.Must(m.t, m.check(m.t.Context(), script, want))
}

// wantText fails the test unless the script prints each part, on either stream. It returns all that was printed.
func (m *machine) wantText(script string, parts ...string) string {
	m.t.Helper()
	have := m.run("exec 2>&1\n" + script)
	for _, part := range parts {
		if !strings.Contains(have, part) {
			m.t.Fatalf("%s\nwant %q in:\n%s", script, part, have)
		}
	}
	return have
}

// await waits until the script prints exactly this.
func (m *machine) await(script, want string) {
	m.t.Helper()
	m.awaitFor(timeout/2, script, want)
}

func (m *machine) awaitFor(limit time.Duration, script, want string) {
	m.t.Helper()
	// Each try starts several programs, so the tries are paced.
	pace := time.NewTicker(time.Second)
	defer pace.Stop()
	harness.Must(m.t, cluster.Await(m.t.Context(), limit, func(ctx context.Context) error {
		err := m.check(ctx, script, want)
		if err != nil {
			<-pace.C
		}
		return err
	}))
}

// awaitState waits until the daemon on the machine's own port has a controller in this state.
func (m *machine) awaitState(controller, state string) {
	m.t.Helper()
	m.await(
		askDaemon+`/metrics | sed -n 's/^reeve_controller_state{controller="`+controller+`",state="\(.*\)"} 1$/\1/p'`,
		state,
	)
}

// write puts a file in the machine.
func (m *machine) write(path, content string) {
	m.t.Helper()
	m.run("install -D /dev/null " + path)
	harness.Must(m.t, os.WriteFile(fmt.Sprintf("/proc/%d/root%s", m.init, path), []byte(content+"\n"), 0))
}

// keepAPlant has the daemon make an application, or scale it, and so shows that it works.
func (m *machine) keepAPlant(replicas int) {
	m.t.Helper()
	m.run("kubectl apply --server-side -f build/manifests/crds/operator.fhivemind.io_plants.yaml")
	m.await(
		fmt.Sprintf(
			`kubectl apply -o name -f - <<<'{"apiVersion": "operator.fhivemind.io/v1", "kind": "Plant", "metadata": {"name": "shop"},
		"spec": {"image": "localhost/pause:local", "host": "shop.example.com", "replicas": %d}}'`,
			replicas,
		),
		"plant.operator.fhivemind.io/shop",
	)
	m.await("kubectl get deployment shop -o jsonpath={.spec.replicas}", strconv.Itoa(replicas))
}
