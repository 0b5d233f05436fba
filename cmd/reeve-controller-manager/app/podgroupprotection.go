package app

import (
	"context"
	"fmt"

	"k8s.io/client-go/dynamic"

	"github.com/reeve-k8s/reeve/pkg/controller/podgroupprotection"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// podGroupProtectionRow owns no field, since the controller only removes a finalizer. To do that twice does no harm.
func podGroupProtectionRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "podgroup-protection-controller",
		InStock:           true,
		DisabledByDefault: true,
		FeatureGate:       "GenericWorkload",
		OnlyIfServed:      podgroupprotection.Resource,
		Page:              "compatibility.md#podgroups",
		Rules:             roster.Rules{Read: rules{watch(core, "pods"), watch("scheduling.k8s.io", "podgroups")}},
		Start:             startPodGroupProtectionController,
	}
}

func startPodGroupProtectionController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	client, err := dynamic.NewForConfig(cc.ClientBuilder.Config())
	if err != nil {
		return nil, fmt.Errorf("building the client of PodGroups: %w", err)
	}
	return podgroupprotection.New(podgroupprotection.Config{
		Client:    client,
		Groups:    cc.InformerFactory.Dynamic(podgroupprotection.Resource),
		Pods:      cc.InformerFactory.Pods(),
		PodSource: cc.InformerFactory.PodSource(),
	})
}
