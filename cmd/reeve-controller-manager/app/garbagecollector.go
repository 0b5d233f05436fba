package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/controller/garbagecollector"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// garbageCollectorRow owns no field, since a removal names no manager. Two collectors do no harm.
func garbageCollectorRow() manager.Descriptor {
	o := &garbageCollectorOptions{}
	return manager.Descriptor{
		Name:               stockpod.GarbageCollector,
		Aliases:            []string{"garbagecollector"},
		InStock:            true,
		DisabledByDefault:  true,
		ServiceAccount:     "generic-garbage-collector",
		NeverAsDaemon:      true, // its role can read every Secret
		ShadowedOnlyByName: true,
		Page:               "compatibility.md#garbage-collection",
		Rules:              roster.Rules{Read: rules{watch(core, "namespaces")}, Shadow: rules{watch("*", "*")}},
		Flags:              o.addFlags,
		Start:              with(o, startGarbageCollectorController),
	}
}

type garbageCollectorOptions struct {
	enabled bool
	workers int
}

func (o *garbageCollectorOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.enabled, stockpod.EnableGarbageCollector, true,
		"Whether the garbage collector may run. It must be false if the API server's flag of this name is.")
	flags.Var(newCount(&o.workers, 20), "concurrent-gc-syncs", "How many objects are collected at once.")
}

func startGarbageCollectorController(
	_ context.Context, cc manager.ControllerContext, o garbageCollectorOptions,
) (manager.Controller, error) {
	if !o.enabled {
		return nil, manager.Waiting("--%s is false", stockpod.EnableGarbageCollector)
	}
	config := cc.ClientBuilder.FasterConfig(2, 1)        // as in stock
	config.WarningHandlerWithContext = rest.NoWarnings{} // some resources are deprecated
	client, clientErr := metadata.NewForConfig(config)
	caches, cachesErr := cc.AllCaches()
	if err := errors.Join(clientErr, cachesErr); err != nil {
		return nil, fmt.Errorf("building clients: %w", err)
	}
	return garbagecollector.New(garbagecollector.Config{
		Client:     client,
		Recorder:   cc.ClientBuilder.EventRecorder(stockpod.GarbageCollector),
		Workers:    o.workers,
		Spares:     isStockProbe,
		Caches:     caches,
		Namespaces: cc.InformerFactory.Core().V1().Namespaces().TypedInformer(),
	}), nil
}

// isStockProbe finds the guard's probe, whose owner never existed. The guard would take its deletion for stock's work.
func isStockProbe(resource schema.GroupResource, name cache.ObjectName) bool {
	return resource == policyv1.Resource("poddisruptionbudgets") &&
		name == cache.NewObjectName(metav1.NamespaceSystem, stockpod.ProbeName)
}
