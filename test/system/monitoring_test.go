//go:build system

package system

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const root = "../.."

func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(harness.Try(os.ReadFile(filepath.Join(root, path))).Must(t))
}

type alert struct {
	Alert, Expr string
	Annotations struct{ Summary string }
}

func readAlerts(t *testing.T) []alert {
	t.Helper()
	var file struct{ Groups []struct{ Rules []alert } }
	harness.Must(t, yaml.Unmarshal([]byte(readFile(t, "build/monitoring/alerts.yaml")), &file))
	return file.Groups[0].Rules
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	shell(
		t,
		filepath.Join(root, "build", "monitoring"),
		"promtool check rules --lint-fatal alerts.yaml && promtool test rules alerts_test.yaml",
	)
	advice, tests := readFile(t, "docs/monitoring.md"), readFile(t, "build/monitoring/alerts_test.yaml")
	for _, rule := range readAlerts(t) {
		if !strings.Contains(advice, "### "+rule.Alert+"\n") {
			t.Errorf("docs/monitoring.md does not say what to do about %s", rule.Alert)
		}
		// A case on one line expects silence, and a longer one an alert.
		if !strings.Contains(tests, "- alertname: "+rule.Alert+"\n") {
			t.Errorf("No test makes %s fire", rule.Alert)
		}
	}
}

// One repair serves both: it gives every series a value, and uninstalling must not strand it.
func TestMonitoringThenUninstalling(t *testing.T) {
	// The test deletes CRDs, so it has a cluster of its own.
	t.Parallel()
	own := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, own.InstallRoles(t.Context(), cluster.SingleIdentity))
	harness.InstallCRDs(t, own.Cluster, harness.Try(own.ReeveCRDs()).Must(t))
	cloud, midonet := fakeaws.Start(), fakemidonet.Start()
	t.Cleanup(cloud.Close)
	t.Cleanup(midonet.Close)
	daemon := own.StartWith(
		t,
		fakeaws.Variables(cloud.URL()),
		"--controllers=disruption,node-repair-controller,midonet",
		"--shadow=plant-controller",
		"--midonet-api-url="+midonet.URL,
	)
	s := own.NewSpace(t)
	s.ApplyExample("plant.yaml")
	old := startRepair(s, cloud)
	prometheus := startPrometheus(t, own, daemon)
	prometheus.awaitAlert("ReeveRepairWillOverrideBudget")

	// The policy is paused, as an administrator might leave it, with the instance detached.
	s.Patch("NodeRepairPolicy/workers", "spec: {paused: true}")
	awaitRepair(s, "Draining/Paused")
	s.Run("", "delete", "pod", "web", "--force")
	shell(t, root, manual.Read(t, root, "switching.md").Commands("2. Let repairs end"), kubectlFor(t, own)...)
	if state := cloud.State(old); state != "terminated" {
		t.Errorf("The detached instance is %s", state)
	}
	if nodes := s.Run(
		"",
		"get",
		"nodes",
		"-o",
		"yaml",
	); strings.Contains(nodes, "reeve.dev/") ||
		strings.Contains(nodes, old) {
		t.Errorf("The repair has left marks:\n%s", nodes)
	}

	for _, rule := range readAlerts(t) {
		prometheus.wantSeries(rule.Alert, rule.Expr, rule.Annotations.Summary)
	}
	checkDashboard(t, prometheus)
	checkReference(t, daemon)
}

// startRepair returns the machine of a repair whose drain a budget holds.
func startRepair(s harness.Space, cloud *fakeaws.Cloud) string {
	s.T.Helper()
	old := cloud.AddGroup(fakeaws.Group{Name: "workers", Desired: 3, Boot: func(id string) {
		if err := objects.RegisterMachine(s.T.Context(), s.Client, id, "aws:///us-east-1a/"+id, "workers"); err != nil {
			s.T.Error(err)
		}
	}})[0]
	pod := objects.Pod(s.Name, "web", objects.Labels{"app": "web"})
	pod.Spec.NodeName = old
	harness.Must(s.T, objects.CreateReady(s.T.Context(), s.Client, pod))
	s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
	s.Create(
		"NodeRepairPolicy/workers",
		"spec: {allNodes: true, provider: {aws: {groups: [workers]}}, healthyFor: 0s, startupGrace: 0s, drain: {timeout: 10m, onTimeout: Terminate}, unownedPods: Override}",
	)
	harness.Must(
		s.T,
		objects.SetNodeCondition(
			s.T.Context(),
			s.Client,
			old,
			corev1.NodeReady,
			corev1.ConditionFalse,
			time.Now().Add(-time.Hour),
		),
	)
	awaitRepair(s, "Draining/Pods")
	return old
}

func awaitRepair(s harness.Space, want string) {
	s.T.Helper()
	harness.Eventually(s.T, func(context.Context) error {
		if have := s.Run(
			"",
			"get",
			"noderepairs",
			"-o",
			"jsonpath={.items[*].status.phase}/{.items[*].status.reason}",
		); have != want {
			return fmt.Errorf("the repair is %s, not %s", have, want)
		}
		return nil
	})
}

func checkDashboard(t *testing.T, p *prometheus) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(readFile(t, "build/monitoring/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			query := strings.NewReplacer("$__rate_interval", "1m", "$job", "reeve").Replace(target.Expr)
			p.wantSeries(panel.Title, query, "")
			p.wantData(panel.Title, query, target.LegendFormat)
		}
	}
}

// checkReference compares the generated page with what is served.
func checkReference(t *testing.T, daemon *harness.Daemon) {
	t.Helper()
	_, served, err := daemon.Get(t.Context(), "/metrics")
	harness.Must(t, err)
	reference := readFile(t, "docs/metrics.md")
	families := regexp.MustCompile(`(?m)^# TYPE ((?:reeve|midonet|taint)_\w+) (\w+)$`).FindAllStringSubmatch(served, -1)
	if !slices.ContainsFunc(families, func(family []string) bool { return family[1] == "reeve_controller_state" }) {
		t.Errorf("The daemon serves only %v", families)
	}
	for _, family := range families {
		if row := fmt.Sprintf("- `%s` (%s", family[1], family[2]); !strings.Contains(reference, row) {
			t.Errorf("docs/metrics.md lacks %s", row)
		}
	}
}
