package serving

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"k8s.io/apiserver/pkg/server/flagz"
	"k8s.io/apiserver/pkg/server/statusz"
	"k8s.io/component-base/compatibility"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/component-base/metrics/prometheus/slis"
	baseversion "k8s.io/component-base/version"
	zpages "k8s.io/component-base/zpages/features"
	managerapp "k8s.io/controller-manager/app"

	"github.com/reeve-k8s/reeve/staging/status"
)

// pages returns the paths that need authorization: those of kube-controller-manager, and /controllers.
func (o *Options) pages(daemon Daemon) http.Handler {
	routes := managerapp.NewBaseHandler(o.debugging.DebuggingConfiguration, http.NotFoundHandler())
	if disabled := o.metrics.DisabledMetrics; len(disabled) > 0 {
		routes.Unregister("/metrics")
		routes.Handle("/metrics", metrics.HandlerFor(withoutMetrics(disabled), metrics.HandlerOpts{}))
	}
	slis.SLIMetrics{}.Install(routes)
	routes.HandleFunc("/controllers", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// An error here means that the client has gone.
		_ = json.NewEncoder(w).Encode(struct {
			Controllers []status.Controller `json:"controllers"`
		}{daemon.Controllers()})
	})
	if !o.gates.TurnsOff(string(zpages.ComponentFlagz)) {
		flagz.Install(routes, o.program, flagz.NamedFlagSetsReader{FlagSets: *o.sections})
	}
	if !o.gates.TurnsOff(string(zpages.ComponentStatusz)) {
		release := compatibility.NewEffectiveVersionFromString(baseversion.DefaultKubeBinaryVersion, "", "")
		paths := append(routes.ListedPaths(), "/livez", "/readyz")
		statusz.Install(routes, o.program, statusz.NewRegistry(release, statusz.WithListedPaths(paths)))
	}
	return routes
}

// withoutMetrics leaves some metrics out. The library can only disable those that are registered after flags are parsed.
type withoutMetrics []string

func (w withoutMetrics) Gather() ([]*dto.MetricFamily, error) {
	families, err := legacyregistry.DefaultGatherer.Gather()
	return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool {
		return slices.ContainsFunc(w, func(name string) bool { return strings.TrimSpace(name) == family.GetName() })
	}), err
}
