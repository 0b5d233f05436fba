package daemon

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// run runs the daemon to its end, with no kubeconfig in its surroundings.
func run(t *testing.T, args ...string) (output string, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, env.Program, args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestBadConfigurationExitsWithOneLine(t *testing.T) {
	good := "--kubeconfig=" + harness.Try(env.WriteKubeconfig(env.URL(), cluster.ReeveUser)).Must(t)
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		harness.Must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	taken := strings.TrimPrefix(env.URL(), "https://127.0.0.1:")
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{good, "--controllers=*,disruptoin"}, `unknown controller "disruptoin"; the nearest name is "disruption"`},
		{[]string{good, "--controllers=disruption,-disruption-controller"}, "disruption-controller is turned both on and off"},
		{[]string{good, "--controllers=*,", "disruption"}, `unexpected argument "disruption"`},
		{[]string{good, "--shadow=disruptoin"}, `--shadow: unknown controller "disruptoin"`},
		{[]string{good, "--shadow=builtin", "--controllers=*"}, "disruption-controller is in both --controllers and --shadow"},
		{[]string{good, "--shadow="}, "--shadow turns no controller on"},
		{[]string{good, "--shadow-for=1m"}, "--shadow-for is for a process that only shadows"},
		{[]string{good, "--shadow=*", "--shadow-for=5s"}, "must be longer than --shadow-settle"},
		{[]string{good, "--controllers=service-lb-controller"}, `unknown controller "service-lb-controller"; --help lists`},
		{[]string{good, "--no-such-flag"}, "unknown flag: --no-such-flag\n"},
		{[]string{good, "--stock-controller=*"}, "the nearest flag is --stock-controllers"},
		{[]string{good, "--stock-controllers="}, "--stock-controllers turns no controller on"},
		{[]string{good, "--stock-controllers=-disruption"}, "copy all of kube-controller-manager's --controllers"},
		{[]string{good, "--stock-controllers=ttl,disruptoin"}, `has no controller "disruptoin"; the nearest name is "disruption"`},
		{[]string{good, "--stock-controllers=*,-builtin"}, `would not take "-builtin"`},
		{[]string{good, "--stock-controllers=--controllers=*"}, `would not take "--controllers=*"`},
		{[]string{good, "--unused-controllers=disruption"}, "in both --controllers and --unused-controllers"},
		{[]string{good, "--root-ca-file=/nope"}, "--root-ca-file: open /nope"},
		{[]string{good, "--root-ca-file=" + file("text")}, "--root-ca-file: error reading"},
		{[]string{good, "--root-ca-file=" + t.TempDir()}, "is a folder"},
		{[]string{good, "--node-repair-management-kubeconfig=/nope"}, "--node-repair-management-kubeconfig: open /nope"},
		{[]string{good, "--midonet-ca-file=/nope"}, "--midonet-ca-file: open /nope"},
		{[]string{good, "--kube-api-qps=many"}, "--kube-api-qps"},
		{[]string{good, "--kube-api-burst=0"}, "--kube-api-burst must be at least 1"},
		{[]string{good, "--concurrent-disruption-syncs=0"}, "--concurrent-disruption-syncs"},
		{[]string{good, "--leader-elect-renew-deadline=20s"}, "must be longer than --leader-elect-renew-deadline"},
		{[]string{good, "--leader-elect-retry-period=10s"}, "--leader-elect-retry-period"},
		{[]string{good, "--leader-elect-resource-lock=endpoints"}, "--leader-elect-resource-lock"},
		{[]string{good, "--leader-elect-resource-name=Not A Name"}, "--leader-elect-resource-name"},
		{[]string{good, "--logging-format=xml"}, "--logging-format"},
		{[]string{good, "--secure-port=70000"}, "--secure-port"},
		{[]string{good, "--secure-port=" + taken}, "address already in use"},
		{[]string{good, "--tls-cert-file=" + env.ServingCertFile()}, "must be given together"},
		{[]string{good, "--authentication-kubeconfig=/no/such/file"}, "--authentication-kubeconfig"},
		{[]string{good, "--client-ca-file=" + file("text")}, "--client-ca-file"},
		{[]string{"--kubeconfig=/no/such/file"}, "/no/such/file"},
		{[]string{"--kubeconfig=" + file("a: [\nb")}, "loading the kubeconfig"},
		{[]string{"--kubeconfig=" + file("")}, "no kubeconfig names a cluster"},
		{[]string{"--kubeconfig=" + file("{clusters: [{name: a, cluster: {server: x}}], contexts: [{name: c, context: {cluster: b}}], current-context: c}")}, `no server for cluster "b"`},
		{[]string{good, "--master=htps://127.0.0.1:1"}, "is not a valid https URL"},
		{[]string{good, "--master=https://127.0.0.1:99999"}, "from --master or the kubeconfig"},
		{[]string{good, "--kube-api-qps=NaN"}, "must not be NaN"},
		{[]string{good, "--tls-min-version=1.2"}, "use one of VersionTLS"},
		{[]string{good, "--tls-cipher-suites=foo"}, "--tls-cipher-suites"},
		{[]string{good, "--authorization-always-allow-paths=/a*b"}, "--authorization-always-allow-paths"},
		{[]string{good, "--midonet-api-url=127.0.0.1:8181"}, "must look like https://"},
		{[]string{good, "--midonet-api-url=http://a:b@127.0.0.1:1"}, "must not hold a user or a password"},
		{[]string{good, "--midonet-api-url=https://127.0.0.1:1", "--midonet-ca-file=" + file("text")}, "reading the CA file"},
		{[]string{good, "--midonet-api-url=https://127.0.0.1:1", "--midonet-password-file=/no/such/file"}, "--midonet-password-file"},
		{[]string{good, "--midonet-resync-period=0"}, "--midonet-resync-period"},
		{nil, "set --kubeconfig"},
	} {
		t.Run(test.want, func(t *testing.T) {
			out, code := run(t, append([]string{"--bind-address=127.0.0.1"}, test.args...)...)
			// The race detector's build announces itself.
			lines := slices.DeleteFunc(slices.Collect(strings.Lines(out)), func(line string) bool { return strings.Contains(line, "Data race detection") })
			if code != 1 || len(lines) != 1 || !strings.Contains(lines[0], test.want) {
				t.Errorf("%v: exit code %d, output:\n%s", test.args, code, out)
			}
		})
	}
}

func TestHelpAndVersion(t *testing.T) {
	help, code := run(t, "--help")
	for _, want := range []string{
		"Generic flags:", "Debugging flags:", "Secure serving flags:", "Authentication flags:", "Authorization flags:",
		"Disruption-controller flags:", "Plant-controller flags:", "Logs flags:", "Global flags:",
		"All controllers: bootstrap-signer-controller (bootstrapsigner), ", "Disabled-by-default controllers: bootstrap-signer-controller, ", "(default 10262)",
	} {
		if code != 0 || !strings.Contains(help, want) {
			t.Errorf("--help exits with %d, or lacks %q", code, want)
		}
	}
	if out, code := run(t, "--version"); code != 0 || !strings.Contains(out, "reeve-controller-manager ") {
		t.Errorf("--version exits with %d: %s", code, out)
	}
}

// The port is the one thing that a test must change: the default is open to the network.
func TestKeepsBudgetsWithOnlyAKubeconfig(t *testing.T) {
	kubeconfig := harness.Try(env.WriteKubeconfig(env.URL(), cluster.ReeveUser)).Must(t)
	elsewhere := harness.Try(env.WriteKubeconfig("https://127.0.0.1:1", cluster.ReeveUser)).Must(t)
	port := harness.Try(cluster.FreePort(t.Context())).Must(t)
	// One probe is enough.
	more := map[string][]string{"$KUBECONFIG": {cluster.StockHasLetGo}, "--master": {cluster.StockHasLetGo}, "no leader election": {cluster.StockHasLetGo}}
	for name, command := range map[string][]string{
		"--kubeconfig":       {env.Program, "--kubeconfig=" + kubeconfig, "--bind-address=127.0.0.1", "--secure-port=" + port},
		"$KUBECONFIG":        {"env", "KUBECONFIG=" + kubeconfig, env.Program, "--secure-port=0"},
		"--master":           {env.Program, "--kubeconfig=" + elsewhere, "--master=" + env.URL(), "--secure-port=0"},
		"no leader election": {env.Program, "--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0"},
	} {
		t.Run(name, func(t *testing.T) {
			process := harness.Try(env.StartProcess(command[0], append(command[1:], more[name]...)...)).Must(t)
			defer process.Kill()
			newProbe(t).await().flip().await()
			harness.Must(t, process.Signal(syscall.SIGTERM))
			harness.Must(t, process.Wait(t.Context()))
			if serves := strings.Contains(process.Log(), "Serving securely"); serves == slices.Contains(command, "--secure-port=0") {
				t.Errorf("Serving is %t with %v", serves, command)
			}
		})
	}
}

func TestJSONLogs(t *testing.T) {
	daemon := env.Start(t, "--logging-format=json")
	newProbe(t).await()
	awaitLog(t, daemon.Process, "Updated the budget")
	daemon.Stop(t)
	for line := range strings.Lines(daemon.Log()) {
		if strings.Contains(line, "Data race detection") {
			continue
		}
		var entry struct{ Msg, Controller, Key string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("%v: %s", err, line)
		} else if entry.Msg == "Updated the budget" && (entry.Controller != controller || entry.Key == "") {
			t.Errorf("An action does not name its controller and key: %s", line)
		}
	}
}
