package gallery

const (
	needsPassword = "env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: password}}}]"
	needsSettings = "volumes: [{name: conf, configMap: {name: settings, items: [{key: app.conf, path: app.conf}]}}]"
	ownPool       = "nodeSelector: {pool: NS}"
)

var containers = map[string]situation{
	"a missing Secret": {
		stage:  with(web(needsPassword, "")),
		object: "deployment/web",
		root:   "SecretMissing",
		says:   []string{"Secret NS/db does not exist"},
		advice: "create secret generic db --from-literal=password=VALUE",
	},
	"a missing key of a Secret": {
		stage: with("Secret/db stringData: {user: shop}", pod("solo", needsPassword, "")), object: "pod/solo",
		root: "KeyMissing", says: []string{"Secret NS/db has no key password"}, advice: "patch secret/db",
	},
	"a missing ConfigMap": {
		stage: with(workload("ReplicaSet/web", "", "", needsSettings)), object: "replicaset/web",
		root: "ConfigMapMissing", says: []string{"ConfigMap NS/settings does not exist"}, advice: "create configmap settings",
	},
	"a missing key of a ConfigMap": {
		stage: with(
			"ConfigMap/settings data: {other: x}",
			"ReplicationController/web spec: {template: {metadata: {labels: {app: web}}, spec: "+podSpec(
				"",
				needsSettings,
			)+"}}",
		),
		object: "replicationcontroller/web",
		root:   "KeyMissing",
		says:   []string{"ConfigMap NS/settings has no key app.conf"},
		advice: "patch configmap/settings",
	},
	"a mistyped image": {
		stage:  with(web("image: missing", "")),
		object: "deployment/web",
		root:   "ImageMissing",
		says:   []string{"image missing cannot be pulled"},
		advice: "set image",
		fill:   []string{"IMAGE", "app"},
	},
	"too little memory": {
		stage:  with(web("image: hungry, resources: {limits: {memory: 64Mi}}", "")),
		object: "deployment/web",
		root:   "OOMKilled",
		says:   []string{"container app of deployment NS/web was OOMKilled, at its memory limit of 64Mi"},
		advice: "--limits=memory=128Mi",
	},
	"an update that crashes": {
		stage: func(s scene) {
			s.make(web("", ""))
			s.awaitReady("Deployment/web", "1")
			s.kubectl("set image deployment/web app=crash")
		},
		object: "deployment/web",
		root:   "Exited",
		says:   []string{"exited with code 3", "-c app --previous"},
		advice: "rollout undo",
	},
	"a probe of the wrong port": {
		stage:  with(web("readinessProbe: {tcpSocket: {port: 8081}}", "")),
		object: "deployment/web",
		root:   "ProbeFails",
		says:   []string{"Readiness probe failed: connection refused"},
		advice: "edit deployment/web",
		edit:   "s/8081/8080/",
	},
}

var scheduling = map[string]situation{
	"a label that no Node has": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.make(web("", "nodeSelector: {pool: NS, disk: ssd}"))
		},
		object: "deployment/web",
		root:   "NoSuchNode",
		says:   []string{"didn't match Pod's node affinity/selector", "no Node has the labels disk=ssd,pool=NS"},
		advice: "label node",
		fill:   []string{"NODE", "NS"},
	},
	"a cordon": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.Patch("Node/"+s.Name, "spec: {unschedulable: true}")
			s.make(pod("solo", "", ownPool))
		},
		object: "pod/solo", root: "Cordoned", says: []string{"node/NS is cordoned"}, advice: "uncordon",
	},
	"a taint": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.Patch("Node/"+s.Name, "spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}")
			s.make(pod("solo", "", ownPool))
		},
		object: "pod/solo", root: "Tainted", says: []string{"has the taint gpu=a100:NoSchedule"}, advice: "taint node",
	},
	"a request that fits nowhere": {
		stage:  with(web("resources: {requests: {cpu: 500}}", "")),
		object: "deployment/web",
		root:   "Insufficient",
		says:   []string{"Insufficient cpu", "has the 500 cpu"},
		advice: "set resources",
		fill:   []string{"SIZE", "500m"},
	},
	"a scheduling gate": {
		stage:  with(pod("solo", "", "schedulingGates: [{name: example.com/queue}]")),
		object: "pod/solo",
		root:   "SchedulingGate",
		says:   []string{"nothing has lifted scheduling gate example.com/queue"},
		advice: "schedulingGates/0",
	},
	"a scheduler that does not exist": {
		stage: with(web("", "schedulerName: fancy")), object: "deployment/web",
		root: "SchedulerAbsent", says: []string{"scheduler fancy does not answer"}, advice: "schedulerName",
	},
	"a drain of a dead Node": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.make(web("", ownPool))
			s.awaitReady("Deployment/web", "1")
			s.kill("NS")
		},
		object: "node/NS", root: "NodeDown", advice: "delete node", gone: true,
		says: []string{"cannot drain", "would stay terminating", "has been silent for 10m", "out-of-service", "!can drain"},
	},
	"a dead Node that still looks ready": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.Create(
				"Lease/kube-node-lease/"+s.Name,
				`spec: {leaseDurationSeconds: 40, renewTime: "2020-01-01T00:00:00.000000Z"}`,
			)
			s.Patch("Lease/kube-node-lease/"+s.Name, `[{op: replace, path: /metadata/managedFields/0/manager, value: kubelet},
  {op: replace, path: /metadata/managedFields/0/time, value: "2020-01-01T00:00:00Z"}]`)
		},
		object: "node/NS", root: "NodeDown", says: []string{"node/NS cannot run pods"}, advice: "delete node", gone: true,
	},
	"a budget over one replica, given a second": {
		stage: singleton("maxUnavailable: 0"), object: "poddisruptionbudget/web", unlisted: true,
		root: "BudgetNeverAllows", says: []string{"at the cost of another pod", "costs an outage"}, advice: "--replicas=2",
	},
	"a budget over one replica, that permits the outage": {
		stage: singleton("minAvailable: 1"), object: "poddisruptionbudget/web", unlisted: true,
		root: "BudgetNeverAllows", says: []string{"minAvailable is 1, of 1 pod"}, advice: `"minAvailable":0`,
	},
}

func singleton(limit string) func(scene) {
	return func(s scene) {
		s.make(web("", ""), "PodDisruptionBudget/web spec: {selector: {matchLabels: {app: web}}, "+limit+"}")
		s.awaitReady("Deployment/web", "1")
	}
}
