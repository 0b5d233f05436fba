package gallery

func plant(fields string) string { return "Plant/shop spec: {host: NS.example.com, " + fields + "}" }

// admit plays a proxy that gives an Ingress an address once it has the class NS.
func (s scene) admit(ingress string) {
	s.T.Helper()
	s.Await(ingress, "{.spec.ingressClassName}", s.Name)
	s.Patch(ingress, "status: {loadBalancer: {ingress: [{hostname: proxy.invalid}]}}", "status")
}

// children are those of Plants and GameServers. Reeve would undo advice that changed them, and not their parent.
var children = map[string]situation{
	"a Plant whose image is missing": {
		stage:  with(plant("image: missing")),
		object: "deployment/shop",
		root:   "ImageMissing",
		says:   []string{"change spec.image", "!set image"},
		advice: "edit plant/shop",
		edit:   "s/missing$/app/",
	},
	"a Plant that is OOMKilled": {
		stage:  with(plant("image: hungry, resources: {limits: {memory: 64Mi}}")),
		object: "deployment/shop",
		root:   "OOMKilled",
		says:   []string{"change spec.resources", "!set resources"},
		advice: "edit plant/shop",
		edit:   "s/64Mi$/128Mi/",
	},
	"a Plant with an issuer and no cert-manager": {
		stage: func(s scene) {
			s.make(plant("image: app, ingressClassName: NS, tlsCertIssuerRef: {name: acme}"))
			s.admit("Ingress/shop")
		},
		object: "ingress/shop",
		root:   "CertManagerMissing",
		says:   []string{"Secret NS/shop-tls does not exist; cert-manager is to issue it", "!create secret"},
		advice: "edit plant/shop",
		edit:   "/^..tlsCertIssuerRef:/,/acme$/d",
		admin:  true,
	},
}

// testParents follows advice on routes, which only a proxy can finish.
func testParents(s scene) {
	s.manifest(
		"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: NS}, spec: {controller: example.com/proxy}}",
	)
	s.make(
		plant("image: app, ingressClassName: absent"),
		`GameServer/match metadata: {annotations: {octops.io/gameserver-ingress-mode: domain, octops.io/gameserver-ingress-domain: NS.example.com,
  octops.io/ingress-class-name: absent}}
spec: {ports: [{containerPort: 80}]}
status: {state: Ready, ports: [{port: 7000}]}`,
	)
	for name, parent := range map[string]string{"shop": "plant/shop", "match": "gameserver/match"} {
		r := s.await("ingress/"+name, 1, "IngressClass absent does not exist", "!patch ingress")
		s.follow(r.printed, situation{advice: "edit " + parent, edit: s.own("s/absent$/NS/")})
		s.admit("Ingress/" + name)
	}
	s.await("ingress/shop", 0)

	s.await("service/match", 1, "describe gameserver/match", "!set selector")
	s.make("Pod/match {metadata: {labels: {agones.dev/gameserver: match}}, spec: " + podSpec("", "") + "}")
	s.await("ingress/match", 0)
}
