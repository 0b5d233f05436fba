package daemon

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func clientWithToken(t *testing.T, token string) *http.Client {
	t.Helper()
	config := rest.AnonymousClientConfig(env.Config)
	config.BearerToken = token
	return harness.Try(rest.HTTPClientFor(config)).Must(t)
}

func TestOnlyHealthPathsAreOpen(t *testing.T) {
	namespace := env.Namespace(t)
	account := func(name string) *http.Client {
		harness.Try(env.Kubectl(t.Context(), "", "-n", namespace, "create", "serviceaccount", name)).Must(t)
		return clientWithToken(t, harness.Try(env.Kubectl(t.Context(), "", "-n", namespace, "create", "token", name)).Must(t))
	}
	harness.Try(env.Kubectl(t.Context(), "", "create", "clusterrolebinding", namespace, "--clusterrole=reeve:monitoring", "--serviceaccount="+namespace+":monitor")).Must(t)
	clients := map[string]*http.Client{
		"anonymous": clientWithToken(t, ""), "bad token": clientWithToken(t, "nonsense"), "stranger": account("stranger"), "monitor": account("monitor"),
	}
	daemon := env.Start(t)
	daemon.AwaitState(t, controller, "running", "")

	open := map[string]int{"anonymous": 200, "bad token": 200, "stranger": 200, "monitor": 200}
	monitored := map[string]int{"anonymous": 403, "bad token": 401, "stranger": 403, "monitor": 200}
	for path, codes := range map[string]map[string]int{
		"/healthz": open, "/livez": open, "/readyz": open, "/metrics": monitored, "/controllers": monitored,
		"/debug/pprof/heap": {"anonymous": 403, "stranger": 403, "monitor": 403},
	} {
		for who, want := range codes {
			if have, body, err := daemon.GetAs(t.Context(), clients[who], path); err != nil || have != want {
				t.Errorf("%s as %s: want %d, have %d, %v: %.200s", path, who, want, have, err, body)
			}
		}
	}
	awaitCode(t, daemon, "/debug/pprof/heap", http.StatusOK)
}

func TestMetrics(t *testing.T) {
	daemon := env.Start(t, "--profiling=false")
	newProbe(t).await()
	harness.Eventually(t, func(context.Context) error {
		metrics := awaitCode(t, daemon, "/metrics", http.StatusOK)
		for _, series := range []string{
			`workqueue_adds_total{name="disruption"}`,
			`rest_client_requests_total{code="200"`,
			`leader_election_master_status{name="reeve-controller-manager"} 1`,
			`reeve_controller_state{controller="disruption-controller",state="running"} 1`,
			`reeve_controller_state{controller="disruption-controller",state="standby"} 0`,
			`reeve_controller_sync_duration_seconds_count{controller="disruption-controller"}`,
			`reeve_controller_sync_errors_total{controller="disruption-controller"} 0`,
		} {
			if !strings.Contains(metrics, "\n"+series) {
				return fmt.Errorf("/metrics lacks %s", series)
			}
		}
		return nil
	})
	awaitCode(t, daemon, "/debug/pprof/heap", http.StatusNotFound)
}

func TestWaitsForTheAPIServer(t *testing.T) {
	probe := newProbe(t)
	env.KillAPIServer()
	daemon := env.Start(t, quickLease...)
	// A server that is starting refuses everything until its authorizer has synced.
	daemon.MayBeRefused = true
	awaitCode(t, daemon, "/livez", http.StatusOK)
	awaitCode(t, daemon, "/healthz", http.StatusOK)
	awaitCode(t, daemon, "/readyz", http.StatusInternalServerError)
	awaitCode(t, daemon, "/metrics", http.StatusServiceUnavailable)
	awaitLog(t, daemon.Process, "cannot reach the API server")

	harness.Must(t, env.StartAPIServer(t.Context()))
	probe.await()
	awaitCode(t, daemon, "/readyz", http.StatusOK)
	daemon.AwaitState(t, controller, "running", "")

	env.KillAPIServer()
	daemon.AwaitState(t, controller, "failing", "cannot watch")
	awaitLog(t, daemon.Process, "Failed to renew lease")
	if code, body, err := daemon.Get(t.Context(), "/livez"); err != nil || code != http.StatusOK {
		t.Errorf("/livez gave %d, %v: %s", code, err, body)
	}

	harness.Must(t, env.StartAPIServer(t.Context()))
	probe.flip().await()
	daemon.AwaitState(t, controller, "running", "")
}
