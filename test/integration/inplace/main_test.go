// Package inplace tests Reeve under the name kube-controller-manager, on a cluster that has none of its roles.
package inplace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var (
	env    harness.Env
	plugin string
)

func TestMain(m *testing.M) {
	harness.Main(m, &env, cluster.NoRoles, func(ctx context.Context) (err error) {
		plugin, err = cluster.Build(ctx, env.Dir, "./cmd/kubectl-reeve", "-race")
		// Early, since the API server's check of owner references is slow to learn a kind.
		crds, crdErr := env.ReeveCRDs()
		return cmp.Or(err, crdErr, env.InstallCRDs(ctx, crds))
	})
}

// run runs a program to its end, with the administrator's kubeconfig in its surroundings.
func run(t *testing.T, stdin, program string, args ...string) (output string, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + env.Kubeconfig, "GORACE=atexit_sleep_ms=0", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		harness.Must(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// want fails the test unless a program exits with code, and prints each of some texts.
func want(t *testing.T, code int, command []string, stdin string, texts ...string) string {
	t.Helper()
	output, have := run(t, stdin, command[0], command[1:]...)
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			t.Errorf("%q does not print %q:\n%s", command[1:], text, output)
		}
	}
	if have != code {
		t.Errorf("%q exits with %d, not %d:\n%s", command[1:], have, code, output)
	}
	return output
}
