package managers

import (
	"slices"

	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
)

// SettingsOf returns the flags that the Reeve with a controller has published. With none it returns nil, which stands for the defaults.
func (s Survey) SettingsOf(controller string) map[string]string {
	var settings map[string]string
	for _, reeve := range s.Reeves {
		if _, on := reeve.State(controller); on && (settings == nil || !reeve.Stale) {
			settings = reeve.Settings
		}
	}
	return settings
}

// Setting returns a flag that both programs have: that of the Reeve which runs its controller, or else that of
// stock's mirror pod, or else the default. known is false in the last case.
func (s Survey) Setting(name string) (value string, known bool) {
	flag := stockflags.Shared[slices.IndexFunc(stockflags.Shared, func(f stockflags.Flag) bool { return f.Name == name })]
	for _, reeve := range s.Reeves {
		if value, published := reeve.Settings[name]; published && reeve.Runs(flag.Controller) {
			return value, true
		}
	}
	if len(s.StockPods) > 0 {
		return flag.In(s.StockPods[0].Command), true
	}
	return flag.Default, false
}
