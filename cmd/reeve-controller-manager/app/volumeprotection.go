package app

import (
	"context"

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
		Page:              "compatibility.md#volumes",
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
	return manager.Descriptor{
		Name:              controllers.ClaimProtection,
		Aliases:           []string{"pvc-protection"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "pvc-protection-controller",
		Page:              "compatibility.md#volumes",
		Rules:             roster.Rules{Read: rules{watch(core, "persistentvolumeclaims", "pods")}},
		Start:             startClaimProtectionController,
	}
}

func startClaimProtectionController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	return pvcprotection.New(pvcprotection.Config{
		Client:      cc.ClientBuilder.Client(),
		Clock:       cc.Clock,
		NewerServer: newerServer(cc),
		TrackUse:    enabled(cc, claimUnusedSince),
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
		FeatureGate:       "VolumeAttributesClass",
		Page:              "compatibility.md#volumes",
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
