package main

import "context"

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
