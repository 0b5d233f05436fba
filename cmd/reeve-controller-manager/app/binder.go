package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func binderRow() manager.Descriptor {
	o := &binderOptions{}
	return manager.Descriptor{
		Name:              controllers.VolumeBinder,
		Aliases:           []string{"persistentvolume-binder"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "persistent-volume-binder",
		Page:              "compatibility.md#volumes",
		Owns:              []roster.Fields{{Resource: corev1.Resource("persistentvolumes"), Paths: []string{"status.phase"}}},
		Rules: roster.Rules{Read: rules{
			watch(core, "persistentvolumeclaims", "persistentvolumes", "pods"), watch(storageGroup, "storageclasses"),
			getNamespaces,
		}},
		Flags:    o.addFlags,
		Validate: o.validate,
		Start:    with(o, startBinderController),
	}
}

type binderOptions struct {
	provision, provisionHostPaths bool
	recycleRetry                  time.Duration
	recyclers                     binder.Recyclers
	nfsTemplate, hostPathTemplate string
}

func (o *binderOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.provision, "enable-dynamic-provisioning", true,
		"Ask a claim's provisioner for a volume if none fits.")
	flags.BoolVar(&o.provisionHostPaths, stockflags.HostPathProvisioner, false,
		"Refused if true: Reeve makes no volumes on its own disk.")
	flags.String("flex-volume-plugin-dir", "/usr/libexec/kubernetes/kubelet-plugins/volume/exec/",
		"Has no effect: Reeve runs no Flex driver.")
	flags.DurationVar(&o.recycleRetry, "pvclaimbinder-sync-period", 15*time.Second,
		"The pause before a recycler that has failed is tried again. Binding follows events, and has no period.")

	const (
		template  = "A file with the pod that empties %s volume. Its first volume is replaced."
		minimum   = "The least deadline, in seconds, of the pod that empties %s volume."
		increment = "The deadline, in seconds for each Gi, of the pod that empties %s volume."
	)
	nfs, hostPath := &o.recyclers.NFS, &o.recyclers.HostPath
	flags.StringVar(&o.nfsTemplate, "pv-recycler-pod-template-filepath-nfs", "", fmt.Sprintf(template, "an NFS"))
	flags.IntVar(&nfs.MinimumSeconds, "pv-recycler-minimum-timeout-nfs", 300, fmt.Sprintf(minimum, "an NFS"))
	flags.IntVar(&nfs.SecondsPerGi, "pv-recycler-increment-timeout-nfs", 30, fmt.Sprintf(increment, "an NFS"))
	flags.StringVar(&o.hostPathTemplate, "pv-recycler-pod-template-filepath-hostpath", "",
		fmt.Sprintf(template, "a host-path"))
	flags.IntVar(&hostPath.MinimumSeconds, "pv-recycler-minimum-timeout-hostpath", 60, fmt.Sprintf(minimum, "a host-path"))
	flags.IntVar(&hostPath.SecondsPerGi, "pv-recycler-timeout-increment-hostpath", 30,
		fmt.Sprintf(increment, "a host-path"))
}

func (o *binderOptions) validate() (err error) {
	switch {
	case o.provisionHostPaths:
		return errors.New("--" + stockflags.HostPathProvisioner +
			": Reeve makes no volumes on its own disk; use an external provisioner, such as local-path-provisioner")
	case o.recycleRetry <= 0:
		return errors.New("--pvclaimbinder-sync-period must be positive")
	}
	if o.nfsTemplate != "" {
		if o.recyclers.NFS.Template, err = binder.LoadRecyclerTemplate(o.nfsTemplate); err != nil {
			return fmt.Errorf("--pv-recycler-pod-template-filepath-nfs: %w", err)
		}
	}
	if o.hostPathTemplate != "" {
		if o.recyclers.HostPath.Template, err = binder.LoadRecyclerTemplate(o.hostPathTemplate); err != nil {
			return fmt.Errorf("--pv-recycler-pod-template-filepath-hostpath: %w", err)
		}
	}
	return nil
}

func startBinderController(
	_ context.Context,
	cc manager.ControllerContext,
	o binderOptions,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return binder.New(binder.Config{
		Client:      cc.ClientBuilder.Client(),
		Recorder:    cc.ClientBuilder.EventRecorder("persistentvolume-controller"),
		Clock:       cc.Clock,
		NewerServer: newerServer(cc),

		Provision:    o.provision,
		Recyclers:    o.recyclers,
		RecycleRetry: o.recycleRetry,

		Volumes:   informers.Core().V1().PersistentVolumes().TypedInformer(),
		Claims:    informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Classes:   informers.Storage().V1().StorageClasses().TypedInformer(),
		Pods:      informers.Pods(),
		PodSource: informers.PodSource(),
	})
}
