package app

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func attachDetachRow() manager.Descriptor {
	o := &attachDetachOptions{}
	return manager.Descriptor{
		Name:              controllers.AttachDetach,
		Aliases:           []string{"attachdetach"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "attachdetach-controller",
		Page:              "compatibility.md#volumes",
		// A kubelet writes the list too if it attaches by itself.
		Owns: []roster.Fields{
			{Resource: corev1.Resource("nodes"), Paths: []string{"status.volumesAttached"}, Ambiguous: true},
		},
		Rules: roster.Rules{Read: rules{
			watch(core, "nodes", "persistentvolumeclaims", "persistentvolumes", "pods"),
			watch(storageGroup, "csidrivers", "volumeattachments"),
		}},
		Flags: o.addFlags,
		Start: with(o, startAttachDetachController),
	}
}

type attachDetachOptions struct {
	noForce, noReattach bool
}

func (o *attachDetachOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.noForce, "disable-force-detach-on-timeout", false,
		"Never detach a volume that an unready Node still uses, unless the Node is tainted as out of service.")
	flags.BoolVar(&o.noReattach, "disable-attach-detach-reconcile-sync", false,
		"Do not attach again a volume that somebody else has detached.")
	flags.Duration("attach-detach-reconcile-sync-period", time.Minute,
		"Has no effect: Reeve notices such a volume at once.")
}

func startAttachDetachController(
	_ context.Context, cc manager.ControllerContext, o attachDetachOptions,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return attachdetach.New(attachdetach.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("attachdetach-controller"),
		Clock:    cc.Clock,
		Policy:   attachdetach.Policy{ForceOnTimeout: !o.noForce, Reattach: !o.noReattach},

		Nodes:       informers.Core().V1().Nodes().TypedInformer(),
		Pods:        informers.Pods(),
		Claims:      informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Volumes:     informers.Core().V1().PersistentVolumes().TypedInformer(),
		Attachments: informers.Storage().V1().VolumeAttachments().TypedInformer(),
		Drivers:     informers.Storage().V1().CSIDrivers().TypedInformer(),
	})
}
