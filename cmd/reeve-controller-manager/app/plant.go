package app

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/cmd/internal/annotationflags"
	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	certmanagerv1 "github.com/reeve-k8s/reeve/pkg/apis/certmanager/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/plant"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

var (
	plantResource = manager.CustomResource[*plantv1.Plant]{
		Resource:    plantv1.Resource,
		AddToScheme: plantv1.AddToScheme,
	}
	certificateResource = manager.CustomResource[*certmanagerv1.Certificate]{
		Resource:    certmanagerv1.Resource,
		AddToScheme: certmanagerv1.AddToScheme,
	}
)

func plantRow() manager.Descriptor {
	o := &plantOptions{}
	return manager.Descriptor{
		Name: controllers.Plant,
		Page: "plants.md",
		Rules: roster.Rules{
			Read: rules{
				watch("operator.fhivemind.io", "plants"),
				watch("apps", "deployments"),
				watch(core, "services"),
				watch("networking.k8s.io", "ingresses"),
				watch("cert-manager.io", "certificates"),
				watch("autoscaling", "horizontalpodautoscalers"),
				getNamespaces,
			},
			Write: rules{
				allow("get patch", "operator.fhivemind.io", "plants"), // to remove plant-operator's finalizer
				allow("patch", "operator.fhivemind.io", "plants/status"),
				// With the admission plugin OwnerReferencesPermissionEnforcement, blockOwnerDeletion
				// needs the next rule, and adopting a child needs the right to delete it.
				allow("update", "operator.fhivemind.io", "plants/finalizers"),
				allow("get create patch delete", "apps", "deployments"),
				allow("create patch delete", core, "services"),
				allow("create patch delete", "networking.k8s.io", "ingresses"),
				allow("create patch delete", "cert-manager.io", "certificates"),
				allow("list", "autoscaling", "horizontalpodautoscalers"),
				recordEvents,
			},
			View: rules{
				watch("operator.fhivemind.io", "plants"),
				allow("get", "operator.fhivemind.io", "plants/scale"),
				allow("get", "operator.fhivemind.io", "plants/status"),
			},
			// Not the status: it records who has a host, so its writer could take one from another namespace.
			Edit: rules{
				allow("create update patch delete deletecollection", "operator.fhivemind.io", "plants"),
				allow("update patch", "operator.fhivemind.io", "plants/scale"),
			},
		},
		Flags: o.addFlags,
		Start: with(o, startPlantController),
	}
}

type plantOptions struct {
	workers int
	allowed []string
}

func (o *plantOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-plant-syncs", "How many Plants are synced at once.")
	flags.StringSliceVar(
		&o.allowed,
		annotationflags.PlantAllow,
		nil,
		"Patterns, with * and ?, for annotation keys that Plants may pass to their Ingresses although they inject configuration into the proxy, or reach other hosts or namespaces.",
	)
}

func startPlantController(_ context.Context, cc manager.ControllerContext, o plantOptions) (manager.Controller, error) {
	plants, err := plantResource.Handle(cc)
	if err != nil {
		return nil, err
	}
	// The original's CRD would prune our status, and its owner may still be running.
	if !cc.AvailableResources.Has(plantv1.Resource.GroupVersion().WithResource("plants/scale")) {
		return nil, manager.Waiting("the Plant CRD is plant-operator's: stop that program, and replace the CRD with Reeve's")
	}
	certificates, err := certificateResource.OptionalHandle(cc)
	if err != nil {
		return nil, err
	}
	client, informers := cc.ClientBuilder.Client(), cc.InformerFactory
	return plant.New(plant.Config{
		Recorder:    cc.ClientBuilder.EventRecorder("plant-controller"),
		Clock:       cc.Clock,
		Workers:     o.workers,
		Annotations: plant.NewAnnotationPolicy(roster.ListItems(o.allowed)),

		Plants:       plants,
		Services:     services(cc),
		Ingresses:    ingresses(cc),
		Certificates: certificates,

		Deployments:      informers.Deployments(),
		DeploymentClient: client.AppsV1(),
		Autoscalers:      informers.Autoscaling().V2().HorizontalPodAutoscalers().TypedInformer(),
		AutoscalerClient: client.AutoscalingV2(),
	})
}
