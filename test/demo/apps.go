package main

import (
	"context"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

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
	t.say("When a GameServer CRD arrives, its controller starts. The tour plays Agones' part.")
	t.step("kubectl apply -f <a stand-in for Agones' CRD>", func() (string, error) { return "", t.cluster.InstallCRDs(ctx, objects.GameServer.CRD()) })
	t.kubectl(ctx, "apply -f docs/examples/gameserver-ingress.yaml")
	t.kubectl(ctx, `patch gameserver/match-1 --type=merge -p {"status":{"state":"Scheduled","ports":[{"name":"default","port":7101}]}}`)
	t.kubectl(ctx, `wait gameserver/match-1 --for=jsonpath={.metadata.annotations.octops\.io/ingress-ready}=true`)
	t.kubectl(ctx, "get service/match-1 ingress/match-1")
}
