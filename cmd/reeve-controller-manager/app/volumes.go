package app

import (
	"context"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/ephemeral"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/expander"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/selinuxwarning"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

const storageGroup = storagev1.GroupName

func volumeRows() manager.Table {
	return manager.Table{
		binderRow(), attachDetachRow(), expanderRow(), ephemeralVolumeRow(), seLinuxWarningRow(),
		volumeProtectionRow(), claimProtectionRow(), attributesClassProtectionRow(),
	}
}

// newerServer reports whether the API server may have fields that our types lack.
func newerServer(cc manager.ControllerContext) bool {
	return cc.AvailableResources.Release().GreaterThan(controllers.NewestRelease)
}

// expanderRow owns no field, since resizers and the kubelet write the same ones.
func expanderRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "persistentvolume-expander-controller",
		Aliases:           []string{"persistentvolume-expander"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "expand-controller",
		Page:              "compatibility.md#volumes",
		Rules:             roster.Rules{Read: rules{watch(core, "persistentvolumeclaims", "persistentvolumes")}},
		Start:             startExpanderController,
	}
}

func startExpanderController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	informers, client := cc.InformerFactory.Core().V1(), cc.ClientBuilder.Client().CoreV1()
	return expander.New(expander.Config{
		Recorder: cc.ClientBuilder.EventRecorder("volume_expand"),
		Clock:    cc.Clock,
		Claims: resource.NewHandle[*corev1.PersistentVolumeClaim](
			informers.PersistentVolumeClaims().TypedInformer(), client.PersistentVolumeClaims),
		Volumes: resource.NewHandle[*corev1.PersistentVolume](informers.PersistentVolumes().TypedInformer(),
			func(string) resource.Client[*corev1.PersistentVolume] { return client.PersistentVolumes() }),
	}), nil
}

// ephemeralVolumeRow owns no field, since a claim's name is fixed. To create it twice does no harm.
func ephemeralVolumeRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              "ephemeral-volume-controller",
		Aliases:           []string{"ephemeral-volume"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#volumes",
		Rules:             roster.Rules{Read: rules{watch(core, "persistentvolumeclaims", "pods"), getNamespaces}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 5), "concurrent-ephemeralvolume-syncs",
				"How many pods get the claims of their ephemeral volumes at once.")
		},
		Start: with(workers, startEphemeralVolumeController),
	}
}

func startEphemeralVolumeController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	return ephemeral.New(ephemeral.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("ephemeral_volume"),
		Clock:    cc.Clock,
		Workers:  workers,
		Pods:     cc.InformerFactory.Pods(),
		Claims:   cc.InformerFactory.Core().V1().PersistentVolumeClaims().TypedInformer(),
	})
}

// seLinuxWarningRow owns no field, since the controller writes only events.
func seLinuxWarningRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              stockpod.SELinuxWarning,
		InStock:           true,
		DisabledByDefault: true,
		FeatureGate:       "SELinuxChangePolicy",
		OnlyByName:        true,
		Page:              "compatibility.md#volumes",
		Rules: roster.Rules{Read: rules{
			watch(core, "persistentvolumeclaims", "persistentvolumes", "pods"), watch(storageGroup, "csidrivers"),
		}},
		Start: startSELinuxWarningController,
	}
}

func startSELinuxWarningController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	informers := cc.InformerFactory
	return selinuxwarning.New(selinuxwarning.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("selinux_warning"),
		Clock:    cc.Clock,
		Pods:     informers.Pods(),
		Claims:   informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Volumes:  informers.Core().V1().PersistentVolumes().TypedInformer(),
		Drivers:  informers.Storage().V1().CSIDrivers().TypedInformer(),
	})
}
