package gallery

import (
	"context"
	"crypto/x509"
	"path/filepath"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var serving = web("ports: [{name: http, containerPort: 8080}]", "")

func service(spec string) string { return "Service/web spec: {" + spec + "}" }

var webService = service("selector: {app: web}, ports: [{port: 80, targetPort: http}]")

// ingress has the address that a proxy would give it.
func (s scene) ingress(backend string) {
	s.T.Helper()
	s.make(
		"Ingress/web spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: " + backend + "}}]}}]}",
	)
	s.Patch("Ingress/web", "status: {loadBalancer: {ingress: [{hostname: proxy.invalid}]}}", "status")
}

// frozenSlices has a Service with one pod, and a webhook that is down for every change to its EndpointSlices.
func (s scene) frozenSlices() {
	s.T.Helper()
	s.make(serving, webService)
	s.await("service/web", 0, "has 1 ready endpoint")
	s.webhookFor("CREATE, UPDATE, DELETE", "endpointslices", policyService, func(ctx context.Context) error {
		trial := &discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Name: "trial"},
			AddressType: discoveryv1.AddressTypeIPv4,
		}
		_, err := s.Client.DiscoveryV1().EndpointSlices(s.Name).Create(ctx, trial, metav1.CreateOptions{DryRun: dryRun})
		return err
	})
}

var network = map[string]situation{
	"EndpointSlices that lack new pods": {
		stage: func(s scene) {
			s.frozenSlices()
			s.kubectl("scale deployment/web --replicas=5")
		},
		object: "service/web",
		root:   "ServiceMissing",
		says:   []string{"its EndpointSlices lack 4 ready pods", "webhook NS.example.com"},
		advice: "delete validatingwebhookconfiguration/NS",
		after:  func(s scene) { s.await("service/web", 0, "has 5 ready endpoints") },
	},
	"EndpointSlices that list a pod that is gone": {
		stage: func(s scene) {
			s.frozenSlices()
			s.kubectl("delete pod -l app=web")
		},
		object: "service/web",
		root:   "ServiceMissing",
		says:   []string{"lack 1 ready pod", "list 1 pod that should get no traffic"},
		advice: "delete validatingwebhookconfiguration/NS",
	},
	"a mistyped selector": {
		stage: with(serving, service("selector: {app: web, tier: front}, ports: [{port: 8080}]")), object: "service/web",
		root: "LabelDiffers", says: []string{"without tier=front it would select 1 pod"}, advice: `"tier":null`,
	},
	"a port name that no pod has": {
		stage: with(serving, service("selector: {app: web}, ports: [{port: 80, targetPort: www}]")), object: "service/web",
		root: "NoSuchPort", says: []string{`its targetPort is "www"`}, advice: `"value":8080`,
	},
	"a port number that no pod declares": {
		stage:  with(serving, service("selector: {app: web}, ports: [{port: 80}]")),
		object: "service/web",
		root:   "UndeclaredPort",
		says:   []string{"its targetPort is 80, and its pods declare only 8080"},
		advice: `"value":8080`,
	},
	"a LoadBalancer with no address": {
		stage: with(
			serving,
			service("type: LoadBalancer, selector: {app: web}, ports: [{port: 8080}]"),
		),
		object: "service/web",
		root:   "NoLoadBalancer",
		says:   []string{"is a LoadBalancer with no address: nothing has given it one"},
		advice: "NodePort",
	},
	"a backend that is scaled to zero": {
		stage: with(
			workload("StatefulSet/web", "replicas: 0", "", ""),
			service("selector: {app: web}, ports: [{port: 80}]"),
		),
		object: "service/web",
		root:   "ScaledToZero",
		says:   []string{"statefulset NS/web is scaled to 0"},
		advice: "--replicas=1",
	},
	"Endpoints that are not mirrored": {
		stage: with(
			service("ports: [{port: 80}]"),
			`Endpoints/web {metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: "true"}}, subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}`,
		),
		object: "service/web", root: "SkipMirror", advice: "label endpoints/web",
	},
	"an Ingress to a port that its Service lacks": {
		stage: func(s scene) {
			s.make(serving, webService)
			s.ingress("{name: web, port: {number: 8443}}")
		},
		object: "ingress/web",
		root:   "NoSuchPort",
		says:   []string{"service NS/web has no port 8443, only 80"},
		advice: "edit ingress/web",
		edit:   "s/8443$/80/",
	},
	"an Ingress whose pods lack a Secret": {
		stage: func(s scene) {
			s.make(web("ports: [{name: http, containerPort: 8080}], "+needsPassword, ""), webService)
			s.ingress("{name: web, port: {number: 80}}")
		},
		object: "ingress/web",
		root:   "SecretMissing",
		says:   []string{"service NS/web has no ready endpoint; pod NS/web-"},
		advice: "create secret",
	},
	"an Ingress whose TLS Secret is missing": {
		stage: func(s scene) {
			s.make(serving, webService)
			s.ingress("{name: web, port: {number: 80}}")
			s.Patch("Ingress/web", "spec: {tls: [{hosts: [web.invalid], secretName: web-tls}, {hosts: [default.invalid]}]}")
			harness.Must(
				s.T,
				s.WriteCertificate(
					filepath.Join(s.Dir, s.Name),
					"web.invalid",
					x509.ExtKeyUsageServerAuth,
					time.Now().Add(time.Hour),
				),
			)
			s.await("--as=reader ingress/web", 2, "its TLS Secret web-tls cannot be seen", "!has an address")
			s.await("--as=reader", 2, "secrets", "!Nothing is stuck")
		},
		object: "ingress/web",
		root:   "SecretMissing",
		says:   []string{"it has no certificate for TLS; Secret NS/web-tls does not exist"},
		advice: "create secret tls",
		fill:   []string{"CERT_FILE", "$TMPDIR/NS.crt", "KEY_FILE", "$TMPDIR/NS.key"},
		admin:  true,
	},
	"an HTTPRoute whose pods are killed": {
		stage: func(s scene) {
			s.manifest(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge},
  spec: {gatewayClassName: any, listeners: [{name: http, port: 80, protocol: HTTP}]}}`)
			s.make(
				web("image: hungry, ports: [{name: http, containerPort: 8080}], resources: {limits: {memory: 64Mi}}", ""),
				webService,
				"HTTPRoute/web spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}",
			)
			s.await("httproute/web", 1, "the controller of NS/edge has not judged")
			s.Patch(
				"HTTPRoute/web",
				`status: {parents: [{parentRef: {name: edge}, controllerName: example.com/proxy, conditions: [
  {type: Accepted, status: "True", reason: Accepted, message: "", observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}`,
				"status",
			)
		},
		object: "httproute/web",
		root:   "OOMKilled",
		says:   []string{"service NS/web has no ready endpoint"},
		advice: "set resources",
	},
	"a deleted range that a Service holds": {
		stage: func(s scene) {
			s.make("ServiceCIDR/NS spec: {cidrs: [10.97.0.0/28]}")
			s.Await("ServiceCIDR/"+s.Name, "{.status.conditions[0].status}", "True")
			harness.Eventually(s.T, func(context.Context) error {
				return s.TryCreate("Service/web", "spec: {clusterIP: 10.97.0.5, ports: [{port: 80}]}")
			})
			s.Delete("ServiceCIDR/" + s.Name)
		},
		object: "servicecidr/NS",
		root:   "InUse",
		says:   []string{"and in no other range: NS/web"},
		advice: "delete service/web",
		gone:   true,
	},
}
