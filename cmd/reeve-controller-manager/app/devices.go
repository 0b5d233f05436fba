package app

import (
	"context"

	"github.com/spf13/pflag"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/device/devicetainteviction"
	"github.com/reeve-k8s/reeve/pkg/controller/device/poolstatus"
	"github.com/reeve-k8s/reeve/pkg/controller/device/resourceclaim"
	"github.com/reeve-k8s/reeve/pkg/controller/podgroupprotection"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/roster"
)

const resourceGroup = resourcev1.GroupName

func deviceRows() manager.Table {
	return manager.Table{resourceClaimRow(), deviceTaintEvictionRow(), poolStatusRow()}
}

func resourceClaimRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              controllers.ResourceClaim,
		Aliases:           []string{"resource-claim-controller"},
		InStock:           true,
		DisabledByDefault: true,
		FeatureGate:       "DynamicResourceAllocation",
		ServiceAccount:    "resource-claim-controller",
		Page:              "compatibility.md#devices",
		Rules: roster.Rules{Read: rules{
			watch(core, "pods"), watch(resourceGroup, "resourceclaims", "resourceclaimtemplates"),
			watch("scheduling.k8s.io", "podgroups"), getNamespaces,
		}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 50), "concurrent-resourceclaim-syncs",
				"How many pods get their ResourceClaims at once, and how many claims are released at once.")
		},
		Start: with(workers, startResourceClaimController),
	}
}

func startResourceClaimController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	if err := cc.AvailableResources.Require(resourceclaim.TemplateResource); err != nil {
		return nil, err
	}
	config := resourceclaim.Config{
		Client:      cc.ClientBuilder.Client(),
		Recorder:    cc.ClientBuilder.EventRecorder("resource_claim"),
		Clock:       cc.Clock,
		Workers:     workers,
		NewerServer: newerServer(cc),

		Pods:      cc.InformerFactory.Pods(),
		Claims:    cc.InformerFactory.Resource().V1().ResourceClaims().TypedInformer(),
		Templates: cc.InformerFactory.Dynamic(resourceclaim.TemplateResource),
	}
	if cc.AvailableResources.Has(podgroupprotection.Resource) {
		config.Groups = cc.InformerFactory.Dynamic(podgroupprotection.Resource)
	}
	return resourceclaim.New(config)
}

// deviceTaintEvictionRow owns no field, since the controller mostly deletes pods. To do that twice does no harm.
func deviceTaintEvictionRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              controllers.DeviceTaintEviction,
		InStock:           true,
		DisabledByDefault: true,
		FeatureGate:       "DRADeviceTaints",
		OnlyIfServed:      resourcev1.SchemeGroupVersion.WithResource("resourceslices"),
		OnlyFrom:          "1.36",
		Page:              "compatibility.md#devices",
		Rules: roster.Rules{Read: rules{
			watch(core, "pods"), watch(resourceGroup, "devicetaintrules", "resourceclaims", "resourceslices"),
		}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 8), "concurrent-device-taint-eviction-syncs",
				"How many pods are evicted at once because of a device's taint.")
		},
		Start: with(workers, startDeviceTaintEvictionController),
	}
}

func startDeviceTaintEvictionController(
	ctx context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	current := deviceTaintRules(cc)
	for _, version := range []string{"v1beta2", "v1alpha3"} {
		older := schema.GroupVersionResource{Group: resourceGroup, Version: version, Resource: "devicetaintrules"}
		if current == nil && cc.AvailableResources.Has(older) {
			klog.FromContext(ctx).Error(nil, "DeviceTaintRules evict no pod, since Reeve follows only those of v1",
				"servedAs", version)
		}
	}
	return devicetainteviction.New(devicetainteviction.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder(devicetainteviction.Name),
		Clock:    cc.Clock,
		Workers:  workers,

		Pods:   cc.InformerFactory.Pods(),
		Claims: cc.InformerFactory.Resource().V1().ResourceClaims().TypedInformer(),
		Slices: cc.InformerFactory.Resource().V1().ResourceSlices().TypedInformer(),
		Rules:  current,
	})
}

// deviceTaintRules returns nil where they are not served.
func deviceTaintRules(cc manager.ControllerContext) cache.TypedSharedIndexInformer[*resourcev1.DeviceTaintRule] {
	if !cc.AvailableResources.Has(resourcev1.SchemeGroupVersion.WithResource("devicetaintrules")) {
		return nil
	}
	return cc.InformerFactory.Resource().V1().DeviceTaintRules().TypedInformer()
}

// poolStatusRow owns no field, since a request takes only its first answer.
func poolStatusRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "resourcepoolstatusrequest-controller",
		InStock:           true,
		DisabledByDefault: true,
		FeatureGate:       "DRAResourcePoolStatus",
		OnlyIfServed:      poolstatus.Resource,
		Page:              "compatibility.md#devices",
		Rules: roster.Rules{Read: rules{
			watch(resourceGroup, "devicetaintrules", "resourceclaims", "resourcepoolstatusrequests", "resourceslices"),
		}},
		Start: startPoolStatusController,
	}
}

func startPoolStatusController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	type request = *resourcev1alpha3.ResourcePoolStatusRequest
	informers := cc.InformerFactory.Resource()
	return poolstatus.New(poolstatus.Config{
		Clock: cc.Clock,
		Requests: resource.NewHandle[request](informers.V1alpha3().ResourcePoolStatusRequests().TypedInformer(),
			func(string) resource.Client[request] {
				return cc.ClientBuilder.Client().ResourceV1alpha3().ResourcePoolStatusRequests()
			}),
		Claims: informers.V1().ResourceClaims().TypedInformer(),
		Slices: informers.V1().ResourceSlices().TypedInformer(),
		Rules:  deviceTaintRules(cc),
	})
}
