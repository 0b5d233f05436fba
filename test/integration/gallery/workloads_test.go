package gallery

import (
	"fmt"

	"github.com/reeve-k8s/reeve/test/internal/fakemetrics"
)

// updated makes a StatefulSet of two, and changes its image once it is ready.
func updated(strategy string) func(scene) {
	return func(s scene) {
		s.make(workload("StatefulSet/db", "replicas: 2, updateStrategy: "+strategy, "", ""))
		s.awaitReady("StatefulSet/db", "2")
		s.kubectl("set image statefulset/db app=app:2")
	}
}

func job(spec, container string) string {
	return "{template: {spec: " + podSpec(container, "restartPolicy: Never") + "}, " + spec + "}"
}

// overdue makes a yearly CronJob whose last run was long ago.
func overdue(s scene, spec string) {
	s.make(`CronJob/report spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: ` + job("", "") + "}, " + spec + "}")
	s.Patch("CronJob/report", `status: {lastScheduleTime: "2020-01-01T00:00:00Z"}`, "status")
}

var workloads = map[string]situation{
	"a paused rollout": {
		stage: with(workload("Deployment/web", "paused: true", "", "")), object: "deployment/web",
		root: "Paused", says: []string{"its rollout is paused"}, advice: "rollout resume",
	},
	"a stranger with a member's name": {
		stage: with(pod("db-0", "", ""), workload("StatefulSet/db", "", "", "")), object: "statefulset/db",
		root: "NameTaken", says: []string{"pod NS/db-0 has its name"}, advice: "delete pod/db-0",
	},
	"a partition": {
		stage:  updated("{rollingUpdate: {partition: 1}}"),
		object: "statefulset/db",
		root:   "Partition",
		says:   []string{"its partition spares db-0", "differs in spec.containers[0].image"},
		advice: `"partition":0`,
	},
	"OnDelete": {
		stage: func(s scene) {
			updated("{type: OnDelete}")(s)
			s.await("statefulset/db", 1, "deleted: db-0 and db-1")
			s.Delete("Pod/db-1")
		},
		object: "statefulset/db",
		root:   "OnDelete",
		says:   []string{"until they are deleted: db-0."},
		advice: "delete pod db-0",
	},
	"a broken revision that outlives its fix": {
		stage: func(s scene) {
			s.make(workload("StatefulSet/db", "", "image: crash", ""))
			s.Await("Pod/db-0", "{.status.phase}", "Running")
			s.kubectl("set image statefulset/db app=app")
		},
		object: "statefulset/db",
		root:   "OldRevision",
		says:   []string{"holds up the rollout that would replace it"},
		advice: "delete pod/db-0",
	},
	"a DaemonSet that selects no Node": {
		stage: func(s scene) {
			s.node("NS", "other")
			s.make(workload("DaemonSet/agent", "", "", ownPool))
		},
		object: "daemonset/agent",
		root:   "NoSuchNode",
		says:   []string{"it asks for pool=NS"},
		advice: "label node",
		fill:   []string{"NODE", "NS"},
	},
	"a DaemonSet that a taint keeps off": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.Patch("Node/"+s.Name, "spec: {taints: [{key: dedicated, effect: NoSchedule}]}")
			s.make(workload("DaemonSet/agent", "", "", ownPool))
		},
		object: "daemonset/agent",
		root:   "Tainted",
		says:   []string{"the taint dedicated:NoSchedule keeps it off NS"},
		advice: "taint node",
	},
	"a suspended Job": {
		stage: with(
			"Job/once spec: " + job("suspend: true", ""),
		),
		object: "job/once",
		root:   "Suspended",
		advice: `"suspend":false`,
	},
	"a Job with no parallelism": {
		stage: with(
			"Job/once spec: " + job("parallelism: 0", ""),
		),
		object: "job/once",
		root:   "NoParallelism",
		advice: `"parallelism":1`,
	},
	"a Job that a rule has failed": {
		stage: with(
			"Job/once spec: " + job(
				"podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [3]}}]}",
				"image: crash",
			),
		),
		object: "job/once",
		root:   "Exited",
		says:   []string{"matching FailJob rule at index 0", "container app of job NS/once exited with code 3"},
		advice: "delete job/once",
		gone:   true,
	},
	"a suspended CronJob": {
		stage: func(s scene) { overdue(s, "suspend: true") }, object: "cronjob/report",
		root: "Suspended", says: []string{"it last ran for 2020-01-01 00:00 UTC"}, advice: `"suspend":false`,
	},
	"a missed slot": {
		stage: func(s scene) { overdue(s, "startingDeadlineSeconds: 10, timeZone: Asia/Tokyo") }, object: "cronjob/report",
		root: "Missed", says: []string{"-01-01 00:00 Asia/Tokyo"}, advice: "startingDeadlineSeconds",
	},
	"a run that holds up the next": {
		stage: func(s scene) {
			overdue(s, "concurrencyPolicy: Forbid, suspend: true")
			s.make("Job/report-1 {metadata: {ownerReferences: " + s.OwnedBy("CronJob/report") + "}, spec: " + job("", "") + "}")
			s.Patch(
				"CronJob/report",
				fmt.Sprintf("status: {active: [{name: report-1, uid: %q}]}", s.Read("Job/report-1", "{.metadata.uid}")),
				"status",
			)
			s.Patch("CronJob/report", "spec: {suspend: false}")
		},
		object: "cronjob/report", root: "Forbid", says: []string{"waits for Job report-1"}, advice: "delete job/report-1",
	},
	"the 30th of February": {
		stage: with(
			`CronJob/report spec: {schedule: "0 0 30 2 *", jobTemplate: {spec: ` + job("", "") + "}}",
		),
		object: "cronjob/report",
		root:   "BadSchedule",
		says:   []string{"no slot in the next five years"},
		advice: "SCHEDULE",
		fill:   []string{"SCHEDULE", "0 0 28 2 *"},
	},
}

const (
	byCPU   = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 52}}}"
	byQueue = "{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 1}}}"
)

func autoscaler(name, target, metric string) string {
	return fmt.Sprintf(
		"HorizontalPodAutoscaler/%s spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, metrics: [%s]}",
		name,
		target,
		metric,
	)
}

var busy = web("image: busy, resources: {requests: {cpu: 100m}}", "")

var autoscaling = map[string]situation{
	"an autoscaler of the wrong target": {
		stage: with(busy, autoscaler("web", "wbe", byCPU)), object: "horizontalpodautoscaler/web",
		root: "FailedGetScale", says: []string{`"wbe" not found`}, advice: "scaleTargetRef", fill: []string{"NAME", "web"},
	},
	"an autoscaler of pods with no request": {
		stage:  with(web("image: busy", ""), autoscaler("web", "web", byCPU)),
		object: "horizontalpodautoscaler/web",
		root:   "FailedGetResourceMetric",
		says:   []string{"has no request for cpu"},
		advice: "set resources deployment/web",
		fill:   []string{"SIZE", "100m"},
	},
	"an autoscaler at its bound": {
		stage: func(s scene) {
			s.gallery.metrics.Set(s.Name, fakemetrics.Series{Metric: "queue", Value: "4"})
			s.make(web("", ""), autoscaler("web", "web", byQueue))
		},
		object: "horizontalpodautoscaler/web", root: "TooManyReplicas", advice: `"maxReplicas":4`,
		says: []string{"external metric queue is 2 for each pod and should be 1, which asks for 4 replicas"},
	},
	"rival autoscalers": {
		stage: with(
			busy,
			autoscaler("web", "web", byCPU),
			autoscaler("rival", "web", byCPU),
		),
		object: "horizontalpodautoscaler/web",
		root:   "AmbiguousSelector",
		says:   []string{"autoscaler rival also covers"},
		advice: "delete hpa/web",
		gone:   true,
	},
	"an autoscaler of a stopped target": {
		stage: with(
			workload("Deployment/web", "replicas: 0", "image: busy, resources: {requests: {cpu: 100m}}", ""),
			autoscaler("web", "web", byCPU),
		),
		object: "horizontalpodautoscaler/web",
		root:   "ScalingDisabled",
		advice: "--replicas=1",
	},
}
