package doctor

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/cronjob"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// cronJobZones looks for a sign that stock ran in another time zone than Reeve would use.
func (e *exam) cronJobZones(ctx context.Context) ([]Finding, error) {
	if !e.chosen.Has(controllers.CronJob) {
		return nil, nil
	}
	list, err := e.BatchV1().CronJobs(metav1.NamespaceAll).List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	zone := cmp.Or(e.SettingsOf(controllers.CronJob)[stockflags.CronJobZone], "UTC")
	var shifted []string
	for _, cronJob := range resource.Pointers(list.Items) {
		if cronjob.RanInAnotherZone(workloadcache.CompactCronJob(cronJob), zone) {
			shifted = append(shifted, cache.MetaObjectToName(cronJob).String())
		}
	}
	if len(shifted) == 0 {
		return nil, nil
	}
	return []Finding{found(Warning, "cronjob-zone", "the last run of %s does not fit the schedule in %s. "+
		"Unless that was edited since, stock has another time zone, and Reeve would shift the runs", text.Few(shifted), zone).
		fix(editReeve, "set --"+stockflags.CronJobZone+" to the zone of stock's machine")}, nil
}
