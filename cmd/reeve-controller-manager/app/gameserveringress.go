package app

import (
	"context"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/annotationflags"
	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/gameserveringress"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

var (
	gameServerResource = manager.CustomResource[*agonesv1.GameServer]{
		Resource:    agonesv1.Resource,
		AddToScheme: agonesv1.AddToScheme,
		Trim:        gameserveringress.Trim,
	}
	httpRouteResource = manager.CustomResource[*gatewayv1.HTTPRoute]{
		Resource: schema.GroupVersion(gatewayv1.GroupVersion).WithResource("httproutes"), AddToScheme: gatewayv1.Install,
	}
)

func gameServerIngressRow() manager.Descriptor {
	o := &gameServerIngressOptions{}
	return manager.Descriptor{
		Name: controllers.GameServerIngress,
		Page: "game-servers.md",
		Rules: roster.Rules{
			Read: rules{
				watch("agones.dev", "gameservers"),
				watch(core, "services"),
				watch("networking.k8s.io", "ingresses"),
				watch("gateway.networking.k8s.io", "httproutes"),
				getNamespaces,
			},
			Write: rules{
				allow("get patch", "agones.dev", "gameservers"),
				// With the admission plugin OwnerReferencesPermissionEnforcement, blockOwnerDeletion needs this.
				allow("update", "agones.dev", "gameservers/finalizers"),
				allow("create patch delete", core, "services"),
				allow("create patch delete", "networking.k8s.io", "ingresses"),
				allow("create patch delete", "gateway.networking.k8s.io", "httproutes"),
				// It creates empty Secrets for cert-manager to fill. The right to patch would let it read them.
				allow("create", core, "secrets"),
				recordEvents,
			},
		},
		Flags: o.addFlags,
		Start: with(o, startGameServerIngressController),
	}
}

type gameServerIngressOptions struct {
	workers int
	repair  bool
	allowed []string
	denied  []string
}

func (o *gameServerIngressOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 10), "concurrent-gameserver-ingress-syncs",
		"How many GameServers are synced at once.")
	flags.BoolVar(&o.repair, "gameserver-ingress-repair", true,
		"Keep Services and routes in step with their GameServers. With false, missing ones are created and none is changed.")
	flags.StringSliceVar(
		&o.allowed,
		annotationflags.GameServerAllow,
		nil,
		"Patterns, with * and ?, for annotation keys that GameServers may pass on although they inject configuration into the proxy, or reach other hosts or namespaces.",
	)
	flags.StringSliceVar(&o.denied, annotationflags.GameServerDeny, nil,
		"Patterns, with * and ?, for annotation keys that are left off GameServers' Services and routes, with a warning.")
}

func startGameServerIngressController(
	_ context.Context, cc manager.ControllerContext, o gameServerIngressOptions,
) (manager.Controller, error) {
	gameServers, err := gameServerResource.Handle(cc)
	if err != nil {
		return nil, err
	}
	httpRoutes, err := httpRouteResource.OptionalHandle(cc)
	if err != nil {
		return nil, err
	}
	const source = "gameserver-ingress-controller"
	return gameserveringress.New(gameserveringress.Config{
		Progress:    cc.ClientBuilder.EventRecorder(source),
		Warnings:    cc.ClientBuilder.EventRecorder(source),
		Workers:     o.workers,
		CreateOnly:  !o.repair,
		Annotations: gameserveringress.NewAnnotationPolicy(roster.ListItems(o.allowed), roster.ListItems(o.denied)),

		GameServers: gameServers,
		Services:    services(cc),
		Ingresses:   ingresses(cc),
		HTTPRoutes:  httpRoutes,
		Secrets:     cc.ClientBuilder.Client().CoreV1(),
	})
}
