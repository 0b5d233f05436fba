package main

import "context"

func (t *tour) rollout(ctx context.Context) {
	t.say("Reeve has given the nodes their ranges. It rolls that Deployment out, and keeps a Service's endpoints.")
	t.kubectl(ctx, "get nodes -o custom-columns=NAME:.metadata.name,RANGE:.spec.podCIDR")
	t.kubectl(ctx, "expose deployment/web --port=80")
	t.kubectl(ctx, "rollout restart deployment/web")
	t.kubectl(ctx, "rollout status deployment/web --timeout=1m")
	t.await(ctx, "get endpointslices -l kubernetes.io/service-name=web -o jsonpath={.items[*].endpoints[*].conditions.ready}", "true true true")
	t.kubectl(ctx, "get replicasets,endpointslices")
}

func (t *tour) plants(ctx context.Context) {
	t.say("A Plant becomes a web application.")
	t.kubectl(ctx, "apply -f docs/examples/plant.yaml")
	t.kubectl(ctx, "wait plant/shop --for=condition=Ready")
	t.kubectl(ctx, "scale plant/shop --replicas=3")
	t.kubectl(ctx, "wait plant/shop --for=condition=Ready")
	t.await(ctx, "get deployment shop -o jsonpath={.status.availableReplicas}", "3")
	t.kubectl(ctx, "get plant/shop deployment/shop service/shop ingress/shop")
}

func (t *tour) gameServers(ctx context.Context) {
	t.say("A game server gets a route. Its CRD is a stand-in, and the tour plays Agones' part.")
	t.kubectl(ctx, "apply -f docs/examples/gameserver-ingress.yaml")
	t.kubectl(ctx, `patch gameserver/match-1 --type=merge -p {"status":{"state":"Scheduled","ports":[{"name":"default","port":7101}]}}`)
	t.kubectl(ctx, `wait gameserver/match-1 --for=jsonpath={.metadata.annotations.octops\.io/ingress-ready}=true`)
	t.kubectl(ctx, "get service/match-1 ingress/match-1")
}
