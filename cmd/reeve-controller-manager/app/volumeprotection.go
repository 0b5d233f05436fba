package app

import (
	"context"

	"github.com/spf13/pflag"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/pvcprotection"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/pvprotection"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/vacprotection"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// These rows own no field: to add or remove a finalizer twice does no harm.

func volumeProtectionRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "persistentvolume-protection-controller",
		Aliases:           []string{"pv-protection"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "pv-protection-controller",
		Page:              "volumes.md#protection",
		Rules:             roster.Rules{Read: rules{watch(core, "persistentvolumes")}},
		Start:             startVolumeProtectionController,
	}
}

func startVolumeProtectionController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	return pvprotection.New(pvprotection.Config{
		Client:      cc.ClientBuilder.Client(),
		NewerServer: newerServer(cc),
		Volumes:     cc.InformerFactory.Core().V1().PersistentVolumes().TypedInformer(),
	}), nil
}

func claimProtectionRow() manager.Descriptor {
	o := &claimProtectionOptions{}
	return manager.Descriptor{
		Name:              controllers.ClaimProtection,
		Aliases:           []string{"pvc-protection"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "pvc-protection-controller",
		Page:              "volumes.md#protection",
		Rules:             roster.Rules{Read: rules{watch(core, "persistentvolumeclaims", "pods")}},
		Flags:             o.addFlags,
		Start:             with(o, startClaimProtectionController),
	}
}

type claimProtectionOptions struct {
	trackUse bool
	// flag tells a value that was given from the default, which depends on the server.
	flag *pflag.Flag
}

func (o *claimProtectionOptions) addFlags(flags *pflag.FlagSet) {
	const name = "pvc-protection-unused-condition"
	flags.BoolVar(&o.trackUse, name, false, "Keep the condition Unused on claims. Without this flag, that is done "+
		"from Kubernetes 1.37 on. Give it the value of stock's gate PersistentVolumeClaimUnusedSinceTime, if that is set.")
	utilruntime.Must(flags.SetAnnotation(name, roster.NotInStock, nil))
	o.flag = flags.Lookup(name)
}

func startClaimProtectionController(
	_ context.Context, cc manager.ControllerContext, o claimProtectionOptions,
) (manager.Controller, error) {
	if !o.flag.Changed {
		o.trackUse = cc.AvailableResources.Release().AtLeast(version.MajorMinor(1, 37))
	}
	return pvcprotection.New(pvcprotection.Config{
		Client:      cc.ClientBuilder.Client(),
		Clock:       cc.Clock,
		NewerServer: newerServer(cc),
		TrackUse:    o.trackUse,
		Claims:      cc.InformerFactory.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Pods:        cc.InformerFactory.Pods(),
		PodSource:   cc.InformerFactory.PodSource(),
	})
}

func attributesClassProtectionRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "volumeattributesclass-protection-controller",
		InStock:           true,
		DisabledByDefault: true,
		Page:              "volumes.md#protection",
		Rules: roster.Rules{Read: rules{
			watch(core, "persistentvolumeclaims", "persistentvolumes"), watch(storageGroup, "volumeattributesclasses"),
		}},
		Start: startAttributesClassProtectionController,
	}
}

func startAttributesClassProtectionController(
	_ context.Context,
	cc manager.ControllerContext,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return vacprotection.New(vacprotection.Config{
		Client:      cc.ClientBuilder.Client(),
		NewerServer: newerServer(cc),
		Classes:     informers.Storage().V1().VolumeAttributesClasses().TypedInformer(),
		Volumes:     informers.Core().V1().PersistentVolumes().TypedInformer(),
		Claims:      informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
	})
}
