package doctor

import (
	"context"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/gameserveringress"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// addOn is a job that another operator may have done before Reeve.
type addOn struct {
	// word is the controller's name, or its group's.
	word string
	// original is that operator's image, and begins its Deployment's name.
	original string
	resource schema.GroupVersionResource
}

var (
	plants      = addOn{controllers.Plant, "plant-operator", plantv1.Resource}
	gameServers = addOn{controllers.GameServerIngress, "gameserver-ingress-controller", agonesv1.Resource}
	midoNet     = addOn{controllers.MidoNetGroup, "midonet-kube-controllers", midonetv1.Resource}
	addOns      = []addOn{plants, gameServers, midoNet, {controllers.NodeRepair, "auto-node-repair", v1alpha1.NodeRepairPolicies}}
)

func (a addOn) controllers() controllers.Set { return controllers.ChooseNamed([]string{a.word}) }

// work counts the objects that are left to Reeve, which is none while the original runs.
func (e *exam) work(ctx context.Context, a addOn) (int, error) {
	if served, err := e.Serves(ctx, a.resource); !served {
		return 0, err
	}
	if originals, err := e.originalsOf(a); err != nil || len(originals) > 0 {
		return 0, err
	}
	list, err := e.Metadata.Resource(a.resource).List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return 0, err
	}
	return len(slices.DeleteFunc(list.Items, func(obj metav1.PartialObjectMetadata) bool {
		return a == gameServers && !gameserveringress.AsksForRoute(&agonesv1.GameServer{ObjectMeta: obj.ObjectMeta})
	})), nil
}

// isOriginal recognises the other operator, at work, under any registry or tag.
func (a addOn) isOriginal(d *appsv1.Deployment) bool {
	return *d.Spec.Replicas > 0 && (strings.HasPrefix(d.Name, a.original) || slices.ContainsFunc(d.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		name, _, _ := strings.Cut(strings.ReplaceAll(path.Base(c.Image), "@", ":"), ":")
		return name == a.original
	}))
}

func (e *exam) originalsOf(a addOn) ([]*appsv1.Deployment, error) {
	list, err := e.deployments()
	if err != nil {
		return nil, err
	}
	return kube.ByName(slices.DeleteFunc(resource.Pointers(list.Items), func(d *appsv1.Deployment) bool { return !a.isOriginal(d) })), nil
}

func (e *exam) originals(context.Context) ([]Finding, error) {
	var findings []Finding
	for _, a := range addOns {
		if !e.chosen.Has(a.controllers().Names()...) {
			continue
		}
		originals, err := e.originalsOf(a)
		if err != nil {
			return findings, err
		}
		for _, d := range originals {
			findings = append(findings, found(Warning, "original-still-runs", "Deployment %s/%s runs %s, which does the job of Reeve's %s", d.Namespace, d.Name, a.original, a.word).
				fix("kubectl -n %s scale deployment %s --replicas=0", d.Namespace, d.Name))
		}
	}
	return findings, nil
}

// plantWebhooks finds what would refuse every change to a Plant once plant-operator has stopped.
func (e *exam) plantWebhooks(ctx context.Context) ([]Finding, error) {
	if !e.chosen.Has(controllers.Plant) {
		return nil, nil
	}
	const code, harm = "plant-webhook-left", "%s calls plant-operator, and refuses changes to Plants once that has stopped"
	var findings []Finding
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		list, err := e.Metadata.Resource(schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: "v1", Resource: kind + "s"}).List(ctx, metav1.ListOptions{})
		if err != nil {
			return findings, err
		}
		for _, configuration := range list.Items {
			if strings.Contains(configuration.Name, plants.original) {
				findings = append(findings, found(Error, code, harm, kind+" "+configuration.Name).fix("kubectl delete %s %s", kind, text.Word(configuration.Name)))
			}
		}
	}
	name := plantv1.Resource.GroupResource().String()
	crd, err := kube.Optional(e.Dynamic.Resource(crdResource).Get(ctx, name, metav1.GetOptions{}))
	if crd != nil {
		if strategy, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "strategy"); strategy == "Webhook" {
			findings = append(findings, found(Error, code, harm, "the conversion webhook of CRD "+name).
				fix(`kubectl patch crd %s --type=json -p '[{"op":"remove","path":"/spec/conversion"}]'`, name))
		}
	}
	return findings, err
}
