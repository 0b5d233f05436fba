//go:build system

package system

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

// prometheus is a real one, with the shipped scrape job and rules.
type prometheus struct {
	t       *testing.T
	address string
	started time.Time
}

type labels map[string]string

// startPrometheus shows the daemon as the shipped static pod, and lets Prometheus in as the manual says.
func startPrometheus(t *testing.T, e *harness.Env, daemon *harness.Daemon) *prometheus {
	t.Helper()
	dir := t.TempDir()
	write := func(name, content string) {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	port := harness.Try(url.Parse(daemon.URL)).Must(t).Port()
	write(
		"pod.yaml",
		strings.ReplaceAll(readFile(t, "build/manifests/static-pod/reeve-controller-manager.yaml"), "10262", port),
	)
	write("alerts.yaml", readFile(t, "build/monitoring/alerts.yaml"))
	write("prometheus.yaml", "global: {scrape_interval: 1s, evaluation_interval: 1s}\n"+strings.NewReplacer(
		"/var/run/secrets/kubernetes.io/serviceaccount/", "",
		"- role: pod\n", "- role: pod\n        kubeconfig_file: "+e.Kubeconfig+"\n",
	).Replace(readFile(t, "build/monitoring/prometheus.yaml")))
	page := manual.Read(t, root, "monitoring.md")
	shell(t, dir, page.Commands("Monitoring")+`
		kubectl create namespace monitoring
		kubectl -n monitoring create serviceaccount prometheus
		kubectl -n monitoring create token prometheus >token
		kubectl create -f pod.yaml
		kubectl patch -f pod.yaml --subresource status -p '{"status": {"podIP": "127.0.0.1"}}'`, kubectlFor(t, e)...)
	page.WantFollowed()

	p := &prometheus{t: t, address: "127.0.0.1:" + harness.Try(cluster.FreePort(t.Context())).Must(t), started: time.Now()}
	process := harness.Try(e.StartProcess(
		harness.Try(exec.LookPath("prometheus")).Must(t),
		"--config.file="+filepath.Join(
			dir,
			"prometheus.yaml",
		),
		"--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address="+p.address,
	)).Must(t)
	t.Cleanup(process.Kill)
	harness.Must(t, process.Await(t.Context(), "Prometheus scrapes the daemon", func(ctx context.Context) error {
		return p.checkData(ctx, `up{job="reeve"} == 1`, nil)
	}))
	return p
}

// kubectlFor returns the variables with which a script's kubectl reaches the cluster.
func kubectlFor(t *testing.T, e *harness.Env) []string {
	t.Helper()
	return []string{
		"KUBECONFIG=" + e.Kubeconfig,
		"KUBECACHEDIR=" + t.TempDir(),
		"KUBERC=off",
		"PATH=" + e.Programs + ":" + os.Getenv("PATH"),
	}
}

// checkData returns an error unless a query has had a result since Prometheus started, with these labels.
func (p *prometheus) checkData(ctx context.Context, query string, names []string) error {
	values := url.Values{
		"query": {query},
		"step":  {"1s"},
		"start": {p.started.Format(time.RFC3339)},
		"end":   {time.Now().Format(time.RFC3339)},
	}
	req, err := http.NewRequestWithContext(
		ctx,
		http.MethodGet,
		"http://"+p.address+"/api/v1/query_range?"+values.Encode(),
		nil,
	)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result []struct{ Metric labels } }
	}
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return err
	} else if reply.Error != "" {
		return errors.New(reply.Error)
	}
	for _, series := range reply.Data.Result {
		if !slices.ContainsFunc(names, func(name string) bool { return series.Metric[name] == "" }) {
			return nil
		}
	}
	return fmt.Errorf("%s gives no series with the labels %v: %v", query, names, reply.Data.Result)
}

func (p *prometheus) await(what, query string, names []string) {
	p.t.Helper()
	harness.Eventually(p.t, func(ctx context.Context) error {
		if err := p.checkData(ctx, query, names); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		return nil
	})
}

func (p *prometheus) awaitAlert(name string) {
	p.t.Helper()
	p.await(name, fmt.Sprintf(`ALERTS{alertname=%q, alertstate="firing"}`, name), nil)
}

var (
	grouping = regexp.MustCompile(`\b(?:by|on) \(([^)]*)\)`)
	// A name with a bracket after it is a function's.
	selector   = regexp.MustCompile(`\b(?:up|\w+_\w+)\b(?:\{[^}]*\}|\()?`)
	inTemplate = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
)

func labelsIn(text string, pattern *regexp.Regexp) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Split(match[1], ", ")...)
	}
	return names
}

// wantSeries checks that each selector of a query matches a series, which has the labels that the query and the template use.
func (p *prometheus) wantSeries(what, query, template string) {
	p.t.Helper()
	names := append(labelsIn(query, grouping), labelsIn(template, inTemplate)...)
	selectors := slices.DeleteFunc(
		selector.FindAllString(grouping.ReplaceAllString(query, ""), -1),
		func(s string) bool { return strings.HasSuffix(s, "(") },
	)
	if len(selectors) == 0 {
		p.t.Errorf("%s: found no selector in %s", what, query)
	}
	for _, s := range selectors {
		if strings.HasPrefix(s, "leader_election_") { // it is joined to controllers by job and instance
			p.await(what, s, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "controller" }))
		} else {
			p.await(what, s, names)
		}
	}
}

// wantData checks that a whole query draws something, with the labels of its legend.
func (p *prometheus) wantData(what, query, legend string) {
	p.t.Helper()
	p.await(what, query, labelsIn(legend, inTemplate))
}
