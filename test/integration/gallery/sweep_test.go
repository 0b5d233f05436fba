package gallery

import (
	"fmt"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func testGrouping(s scene) {
	const apps = 12
	s.make(pod("solo", "image: crash", ""), workload("Deployment/paused", "paused: true", "", ""))
	s.webhook(policyService)
	for i := range apps {
		s.make(
			workload(fmt.Sprint("Deployment/app-", i), "", "", ""),
			fmt.Sprintf("Service/app-%d spec: {selector: {app: app-%[1]d}, ports: [{port: 80}]}", i),
		)
	}
	r := s.await(
		"",
		1,
		"1. service NS/policy does not exist. It holds up 24 objects",
		"2. container app of pod NS/solo exited with code 3.",
		"3. deployment NS/paused: its rollout is paused.",
		"with 3 root causes",
	)
	s.follow(r.printed, situation{advice: "delete validatingwebhookconfiguration"})
	s.await("", 1, "with 2 root causes", "!policy")
}

func testUnseen(s scene) {
	s.make(serving, webService, "Secret/hidden {}", "ConfigMap/held metadata: "+held)
	s.ingress("{name: web, port: {number: 80}}")
	s.await("", 0, "Nothing is stuck in namespace NS", "!Secrets are left out")
	s.await("ingress/web", 0)

	s.kubectl("create role viewer --verb=get,list --resource=ingresses,deployments")
	s.kubectl("create rolebinding viewer --role=viewer --user=viewer")
	s.await("--as=viewer ingress/web", 2, "its Service cannot be seen: you lack a right", "!ready endpoints")
	s.await("--as=viewer deployment/web", 2, "you lack a right", "!rolled out")
	s.Delete("ConfigMap/held")
	s.await("--as=reader", 1, "configmap NS/held has been terminating", "Secrets are left out")
	s.await("--as=viewer", 2, "you lack the right to list", "configmaps", "!Nothing is stuck")
	s.await("--as=nobody", 2, "!Nothing is stuck")
	s.await("-n NS-typo", 2, `there is no namespace "NS-typo"`)

	s.Patch("ConfigMap/held", "metadata: {finalizers: null}")
	s.Patch("Service/web", "spec: {type: LoadBalancer}")
	s.manifest(
		`{apiVersion: v1, kind: Event, metadata: {name: rude}, type: Warning, reason: SyncLoadBalancerFailed, message: "no\e[2J\r\u009b",
  involvedObject: {kind: Service, namespace: NS, name: web, uid: "` + s.Read(
			"Service/web",
			"{.metadata.uid}",
		) + `"}}`,
	)
	s.await("", 1, `1. no\x1b[2J\r\u009b`, "!\x1b", "!\u009b")
	s.await("-o yaml", 1, "LoadBalancerFailed", "!\x1b", "!\u009b")
}

// testWell has one of each workload in good health, of which nothing may be reported.
func testWell(s scene) {
	s.quota(`pods: "20"`)
	s.make(
		busy,
		autoscaler("web", "web", byCPU),
		workload("StatefulSet/db", "", "", ""),
		workload("DaemonSet/agent", "", "", ""),
		"Job/once spec: "+job(
			"",
			"",
		),
		`CronJob/report spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: `+job("", "")+"}}",
		dataClaim,
		"PodDisruptionBudget/web spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}",
	)
	s.await("", 0, "Nothing is stuck in namespace NS")
	s.await("hpa/web", 0, "cpu is 50% of the request and should be 52%, which asks for 1 replica")
	s.await("quota/team", 0, "pods is at 4 of 20", "db-0 (1)")
	s.await("ds/agent", 0, "it wants 1 pod")
	s.await("cj/report", 0, "it has never run, and its next slot is")
	s.await("pv/NS-data", 0, "to delete claim NS/data destroys the data")
	s.await("clusterrole/view", 0, "clusterrole system:aggregate-to-view gives")
}

// testUnmendable has the causes that lie with another program.
func testUnmendable(s scene) {
	s.make(
		"Job/queued spec: "+job("managedBy: example.com/queue", ""),
		"Job/retried spec: "+job("", "image: crash"),
		"StorageClass/NS {provisioner: absent.test}",
		"PersistentVolumeClaim/data "+objects.Claim("NS", "1Gi", ""),
		"Ingress/web spec: {ingressClassName: NS, defaultBackend: {service: {name: absent, port: {number: 80}}}}",
		"HTTPRoute/web spec: {parentRefs: [{name: absent}]}",
		"CertificateSigningRequest/NS "+objects.ClientCSR("example.com/signer"),
	)
	s.make(
		"Pod/counted {metadata: {finalizers: [batch.kubernetes.io/job-tracking], ownerReferences: " + s.OwnedBy(
			"Job/queued",
		) + "}, spec: " + podSpec(
			"",
			"",
		) + "}",
	)
	s.Delete("Pod/counted")
	s.kubectl("certificate approve NS")
	s.Create("Secret/kube-system/bootstrap-token-abcdef", objects.BootstrapToken("abcdef", "0123456789abcdef", ""))

	s.await("job/retried", 1, "it tries again in", "exited with code 3")
	s.await("job/queued", 1, "it is left to example.com/queue, which has not started it")
	s.await("pod/counted", 1, "job NS/queued is left to example.com/queue, which must count it")
	s.await("pvc/data", 1, `Waiting for the external provisioner "absent.test"`)
	s.await("ingress/web", 1, "service NS/absent does not exist", "IngressClass NS does not exist")
	s.await("httproute/web", 1, "Gateway NS/absent does not exist")
	s.await("csr/NS", 1, "signer example.com/signer is not built in")
	s.await("secret/kube-system/bootstrap-token-abcdef", 1, "kube-public/cluster-info does not exist", "!0123456789abcdef")
}
