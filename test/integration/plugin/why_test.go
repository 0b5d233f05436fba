package plugin

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	deployment = "spec: {replicas: 1, " + selector + ", template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}"
	plant      = "spec: {image: app, host: shop.example.com}"
	gameServer = `
metadata: {annotations: {octops.io/gameserver-ingress-mode: domain, octops.io/gameserver-ingress-domain: play.example.com, octops.io/ingress-class-name: x}}
spec: {ports: [{containerPort: 80}]}
status: {state: Ready, ports: [{port: 7000}]}`
)

func TestWhyNamesTheControllerThatNobodyRuns(t *testing.T) {
	s := env.NewSpace(t)
	t.Cleanup(func() { kubectl(t, "", "-n "+s.Name+" delete plants,gameservers,pdb --all") })
	createNode(s, s.Name)
	addPod(s, "web-1", s.Name, "ready")
	s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 0, "+selector+"}")
	s.Create("Deployment/web", deployment)
	s.Create("Service/web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	s.Create("Plant/shop", plant)
	s.Create("GameServer/match", gameServer)
	const neither = "neither Reeve nor kube-controller-manager is seen to run "
	why(s, "pdb/web", trouble, "should allow 1 eviction, but its status is out of date; "+neither+"disruption-controller")
	why(s, "deploy/web", trouble, "the next step is to create a ReplicaSet; "+neither+"deployment-controller")
	why(s, "svc/web", trouble, "pod NS/web-1 is ready, and not listed; "+neither+"endpointslice-controller")
	why(s, "plant/shop", trouble, "it has no Deployment; Reeve does not run plant-controller")
	why(s, "gs/match", trouble, "it has no Service; Reeve does not run gameserver-ingress-controller")
	why(s, "pod/web-1", fine, "pod NS/web-1 is ready", "!MidoNet")

	doomed := env.NewSpace(t)
	doomed.Create("ConfigMap/settings", "{}")
	doomed.Delete("Namespace/" + doomed.Name)
	setStock(t, "cp-1")
	why(
		doomed,
		"ns/"+doomed.Name,
		trouble,
		"nobody has deleted its configmaps (1); kube-controller-manager runs namespace-controller",
	)
	// Its Service does not exist, so the API server dials nothing.
	env.Apply(t, `apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.down.example.com}
spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}`)
	why(
		doomed,
		"ns/"+doomed.Name,
		trouble,
		"API down.example.com/v1 does not answer",
		"kubectl describe apiservice v1.down.example.com",
	)
}

func TestWhyUnderReeve(t *testing.T) {
	// No kubelet runs, so the controllers that would react to that are left out.
	const chosen = "--controllers=*,builtin,-nodelifecycle,-nodeipam,-podgc,-taint-eviction-controller"
	midoNet, cloud := fakemidonet.Start(), fakeaws.Start()
	t.Cleanup(func() { midoNet.Close(); cloud.Close(); forgetTranslations(t) })
	install(t, chosen+" --use-service-account-credentials")
	start(
		t,
		fakeaws.Variables(cloud.URL()),
		chosen,
		"--use-service-account-credentials",
		"--midonet-api-url="+midoNet.URL,
	).AwaitAll(t, "running", "")
	await(
		t,
		"status",
		trouble,
		"Nobody runs node-lifecycle-controller, taint-eviction-controller, pod-garbage-collector-controller:",
		"Lease kube-system/reeve-controller-manager is held by",
		"which runs Reeve",
		"plant-controller running",
		"!node-ipam",
	)
	await(
		t,
		"doctor",
		trouble,
		"!rights-missing",
		"!crd-",
		"!check-failed",
		"error [nobody-runs] nobody runs node-lifecycle-controller, taint-eviction-controller, pod-garbage-collector-controller:",
	)
	env.InSpaces(t, map[string]func(harness.Space){
		"budget":      testBudget,
		"deployment":  testDeployment,
		"plant":       testPlant,
		"service":     testService,
		"game server": testGameServer,
		"namespace":   testNamespace,
		"port":        func(s harness.Space) { testPort(s, midoNet) },
		"repair":      func(s harness.Space) { testRepair(s, cloud) },
	})
}

func testBudget(s harness.Space) {
	s.T.Cleanup(func() { forgetBudgets(s) })
	s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 1, "+selector+"}")
	why(s, "pdb/web", trouble, "budget NS/web allows no eviction: it selects no pod")
	addPod(s, "web-1", "elsewhere", "ready")
	addPod(s, "web-2", "", "pending")
	s.Patch(
		"Pod/web-2",
		`status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "no room\e[2J\r\u009b"}]}`,
		"status",
	)
	why(
		s,
		"PodDisruptionBudgets.policy/web",
		trouble,
		"needs 1 healthy pod and has 1; pod NS/web-2 has had no node for",
		`(Unschedulable: no room\x1b[2J\r\u009b)`,
	)
	for _, format := range []string{"json", "yaml"} {
		why(s, "pdb/web -o "+format, trouble, "no room", "PodUnscheduled", "!\x1b", "!\u009b")
	}
	setState(s, "web-2", "ready")
	why(s, "pdb/"+s.Name+"/web", fine, "allows 1 eviction: it needs 1 healthy pod and has 2.")
}

// bind plays the scheduler for the namespace's first pod.
func bind(s harness.Space, node string) (pod string) {
	s.T.Helper()
	harness.Eventually(s.T, func(ctx context.Context) error {
		pods, err := s.Client.CoreV1().Pods(s.Name).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 {
			return fmt.Errorf("no pod: %w", err)
		}
		pod = pods.Items[0].Name
		return s.Client.CoreV1().
			Pods(s.Name).
			Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Name: node}}, metav1.CreateOptions{})
	})
	return pod
}

func testDeployment(s harness.Space) {
	s.Create("Deployment/web", strings.Replace(deployment, "replicas: 1", "replicas: 1, progressDeadlineSeconds: 1", 1))
	pod := bind(s, "elsewhere")
	setState(s, pod, "unready")
	why(
		s,
		"deployment/web",
		trouble,
		"has passed its progress deadline: it wants 1 pod, and has 1 up to date and 0 available; pod NS/"+pod+" has been unready for 12m (ImagePullBackOff)",
	)
	setState(s, pod, "ready")
	why(s, "deployments.v1.apps/web", fine, "is rolled out")

	s.Patch("Deployment/web", `spec: {paused: true, template: {spec: {containers: [{name: app, image: " app"}]}}}`)
	why(s, "deploy/web", trouble, "its rollout is paused", "kubectl -n NS rollout resume deployment/web")
	s.Patch("Deployment/web", "spec: {paused: false}")
	why(s, "deploy/web", trouble, "wants 1 pod and has 0;", "must not have leading or trailing whitespace")
}

func testPlant(s harness.Space) {
	s.T.Cleanup(func() { kubectl(s.T, "", "-n "+s.Name+" delete plants --all") })
	s.Create("Plant/shop", plant)
	pod := bind(s, "elsewhere")
	setState(s, pod, "unready")
	why(
		s,
		"plants/shop",
		trouble,
		"plant NS/shop is not ready: deployment NS/shop is not rolled out",
		"(ImagePullBackOff)",
	)
	setState(s, pod, "ready")
	why(s, "plant/shop", fine, "is ready")
	s.Patch("Plant/shop", "spec: {tlsCertIssuerRef: {name: issuer}}")
	why(s, "plant/shop", trouble, "its Certificate is not ready", "needs cert-manager")
}

func testService(s harness.Space) {
	s.Create("Service/web", "spec: {selector: {app: web, tier: frnt}, ports: [{port: 80, targetPort: http}]}")
	addPod(s, "web-1", s.Name, "unready")
	why(
		s,
		"svc/web",
		trouble,
		"has no ready endpoint: no pod in namespace NS has the labels app=web,tier=frnt; without tier=frnt it would select 1 pod.",
	)
	s.Patch("Service/web", "spec: {selector: {tier: null}}")
	why(s, "svc/web", trouble, "pod NS/web-1 has been unready")
	setState(s, "web-1", "ready")
	why(s, "svc/web", trouble, `its targetPort is "http", and no ready pod has a TCP port of that name`)
	s.Patch("Service/web", "spec: {ports: [{port: 80, targetPort: 80}]}")
	why(s, "svc/web", trouble, "pod NS/web-1 is on a Node that does not exist")
	createNode(s, s.Name)
	why(s, "svc/web", fine, "has 1 ready endpoint")

	s.Create("Service/six", "spec: {selector: {app: web}, ipFamilies: [IPv6], ports: [{port: 80}]}")
	why(s, "svc/six", trouble, "has no address in the Service's IP families, [IPv6]")
	s.Create("Service/idle", "spec: {selector: {app: idle}, ports: [{port: 80}]}")
	s.Create("Deployment/idle", strings.NewReplacer("web", "idle", "replicas: 1", "replicas: 0").Replace(deployment))
	why(s, "svc/idle", trouble, "deployment NS/idle is scaled to 0")
}

func testGameServer(s harness.Space) {
	s.T.Cleanup(func() { kubectl(s.T, "", "-n "+s.Name+" delete gameservers --all") })
	s.Create(
		"GameServer/match",
		strings.NewReplacer("state: Ready", "state: Starting", "mode: domain", "mode: Domain").Replace(gameServer),
	)
	why(s, "gs/match", trouble, "gets no route: its state is Starting")
	s.Patch("GameServer/match", "status: {state: Ready}")
	why(
		s,
		"gs/match",
		trouble,
		`annotation octops.io/gameserver-ingress-mode: must be exactly "domain" or "path", not "Domain"`,
	)
	s.Patch(
		"GameServer/match",
		"metadata: {annotations: {octops.io/gameserver-ingress-mode: domain, octops.io/router-backend: gateway, octops.io/gateway-name: g}}",
	)
	why(s, "gs/match", trouble, "Gateway API's CRD is not installed")

	s.Create("Ingress/match", "spec: {defaultBackend: {service: {name: other, port: {number: 80}}}}")
	s.Patch(
		"GameServer/match",
		"metadata: {annotations: {octops.io/router-backend: null, reeve.dev/ready-when: admitted}}",
	)
	why(
		s,
		"gs/match",
		trouble,
		"Ingress NS/match leads to no port of Service match; gameserver-ingress-controller said",
		"does not belong to this GameServer",
	)
	s.Delete("Ingress/match")
	why(
		s,
		"gs/match",
		trouble,
		"service NS/match has no ready endpoint",
		"no proxy has said that it serves Ingress NS/match",
	)

	createNode(s, s.Name)
	addPod(s, "match", s.Name, "ready")
	s.Patch("Pod/match", "metadata: {labels: {agones.dev/gameserver: match}}")
	s.Patch("Ingress/match", "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}", "status")
	why(s, "gs/match", fine, "is routed at match.play.example.com/, by its Ingress.")

	harness.InstallCRDs(s.T, s.Cluster, harness.Try(s.GatewayCRDs(s.T.Context(), "httproutes")).Must(s.T))
	s.Patch("GameServer/match", "metadata: {annotations: {octops.io/router-backend: gateway}}")
	s.Await("HTTPRoute/match", "{.metadata.generation}", "1")
	s.Patch("HTTPRoute/match", `status: {parents: [{parentRef: {name: g}, controllerName: example.com/proxy, conditions: [
  {type: Accepted, status: "False", reason: NotAllowedByListeners, message: wrong namespace, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}`, "status")
	why(s, "gs/match", trouble, "Gateway g refuses HTTPRoute NS/match (NotAllowedByListeners: wrong namespace)")
}

func testNamespace(s harness.Space) {
	why(s, "ns/"+s.Name, fine, "is not being deleted")
	s.Create("ConfigMap/held", "metadata: {finalizers: [example.com/backup]}")
	addPod(s, "web-1", "elsewhere", "ready")
	s.Delete("Namespace/" + s.Name)
	why(
		s,
		"ns/"+s.Name,
		trouble,
		"no kubelet has confirmed the end of these pods: web-1",
		"they stay until the last pod has gone",
	)
	harness.Must(s.T, s.Client.CoreV1().Pods(s.Name).Delete(s.T.Context(), "web-1", *metav1.NewDeleteOptions(0)))
	why(
		s,
		"namespace/"+s.Name,
		trouble,
		"has been terminating for",
		"finalizer example.com/backup holds these configmaps: held;",
	)
}

func testPort(s harness.Space, midoNet *fakemidonet.Server) {
	addPod(s, "web-1", s.Name, "ready")
	why(s, "po/web-1", trouble, "has no MidoNet port: the Node NS does not exist")
	createNode(s, s.Name)
	s.Patch("Node/"+s.Name, "status: {addresses: [{type: InternalIP, address: 192.0.2.7}]}", "status")
	why(s, "po/web-1", trouble, "annotation midonet.org/host-id is missing; midonet-nodeannotator-controller said")

	host := uuid.NewString()
	midoNet.With(func(m *fakemidonet.Topology) { m.SetHost(host, s.Name, true) })
	s.Patch("Node/"+s.Name, "metadata: {annotations: {midonet.org/host-id: "+host+"}}")
	why(
		s,
		"po/web-1",
		trouble,
		"Translation NS/pod.4.web-1 is not applied",
		"node/NS has no bridge to put it on",
		"spec.podCIDRs has no IPv4 network",
	)
	s.Patch("Node/"+s.Name, "spec: {podCIDR: 10.244.0.0/24, podCIDRs: [10.244.0.0/24]}")
	why(s, "po/web-1", fine, "has its MidoNet port")
}

func testRepair(s harness.Space, cloud *fakeaws.Cloud) {
	machines := cloud.AddGroup(fakeaws.Group{Name: s.Name, Desired: 4, Slow: true, Boot: func(id string) {
		if err := objects.RegisterMachine(s.T.Context(), s.Client, id, "aws:///us-east-1a/"+id, s.Name); err != nil {
			s.T.Error(err)
		}
	}})
	s.T.Cleanup(func() { kubectl(s.T, "", "delete noderepairpolicies,noderepairs --all --wait=false") })
	node, policy := machines[0], "NodeRepairPolicy/"+s.Name
	unreadyFor := func(d time.Duration) {
		harness.Must(
			s.T,
			objects.SetNodeCondition(s.T.Context(), s.Client, node, corev1.NodeReady, corev1.ConditionFalse, time.Now().Add(-d)),
		)
	}
	unreadyFor(time.Minute)
	why(s, "node/"+node, trouble, "is not being repaired: it is not ready, and no NodeRepairPolicy selects it")
	spec := "spec: {nodeSelector: {matchLabels: {pool: %[1]s}}, provider: {aws: {groups: [%[1]s]}}, healthyFor: 0s, startupGrace: 0s, paused: %t}"
	s.Create(policy, fmt.Sprintf(spec, s.Name, false))
	s.Create("NodeRepairPolicy/shelved", fmt.Sprintf(spec, "shelved", true))
	why(s, "node/"+node, trouble, "it has had Ready=False for", "policy NS waits another")
	why(s, "node/"+machines[1], fine, "needs no repair: policy NS finds it healthy")
	s.Patch("Node/"+node, `metadata: {annotations: {reeve.dev/skip-repair: "true"}}`)
	unreadyFor(time.Hour)
	why(s, "node/"+node, trouble, "passes it over: the Node is annotated reeve.dev/skip-repair")
	await(s.T, "doctor --uninstall", trouble, "[policy-active] policy "+s.Name, "!policy shelved could")

	reeve(
		s.T,
		"repairs pause",
	).want(s.T, fine, "policy "+s.Name+" is paused", "policy shelved is already paused", "No repair is under way")
	s.Patch("Node/"+node, "metadata: {annotations: null}")
	why(s, "node/"+node, trouble, "is not being repaired: policy NS opened record", "the policy is paused")
	reeve(s.T, "repairs resume").want(s.T, fine, "policy "+s.Name+" is resumed", "policy shelved is left paused")
	s.Want("NodeRepairPolicy/shelved", "{.spec.paused}", "true")

	why(s, "node/"+node, fine, "is being repaired, and is in phase Terminating")
	harness.Eventually(s.T, func(context.Context) error {
		return reeve(
			s.T,
			"repairs pause",
		).check(fine, "node/"+node+" is past undoing, in phase Terminating: machine "+node+" was sent Detach and Terminate")
	})
	await(
		s.T,
		"doctor --uninstall",
		trouble,
		"[repair-under-way] the repair of node/"+node+" is past undoing",
		"!repair-marks-left",
		"!policy-active",
	)
	reeve(s.T, "repairs resume --all").want(s.T, fine, "policy shelved is resumed")
	cloud.Finish(node)
	why(s, "node/"+node, fine, "no longer exists", "was repaired", "for Ready=False")
}
