package why

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/gameserveringress"
)

// Reeve undoes a change to what a Plant or a GameServer sets on its children, so advice must go to that parent.

// parentOf returns the Plant or the GameServer that controls an object.
func parentOf(child metav1.Object) (_ owner, found bool) {
	ref := metav1.GetControllerOfNoCopy(child)
	if ref == nil {
		return owner{}, false
	}
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	return owner{strings.ToLower(ref.Kind), child.GetNamespace(), ref.Name},
		kind == schema.GroupKind{Group: plantv1.Resource.Group, Kind: "Plant"} ||
			kind == schema.GroupKind{Group: agonesv1.Resource.Group, Kind: "GameServer"}
}

// source is where a Plant and a GameServer set one thing. It is empty for one that has no such child.
type source struct{ plant, gameServer string }

var (
	classSource    = source{"spec.ingressClassName", "the annotation octops.io/ingress-class-name"}
	gatewaySource  = source{gameServer: "the annotation octops.io/gateway-name"}
	portSource     = source{"spec.containerPort", "spec.ports"}
	typeSource     = source{plant: "spec.serviceType"}
	templateSource = source{plant: "its spec"}
	// verbSources has what each command changes in a Plant's Deployment.
	verbSources = map[string]source{
		"set image":     {plant: "spec.image"},
		"set resources": {plant: "spec.resources"},
		"edit":          templateSource,
	}
)

// editParentOr returns the advice for an object, unless its parent is the one to edit.
func editParentOr(advice string, child metav1.Object, s source) string {
	if parent, found := parentOf(child); found {
		return s.edit(parent)
	}
	return advice
}

func (s source) edit(parent owner) string {
	field := s.plant
	if parent.kind == "gameserver" {
		field = s.gameServer
	}
	return fmt.Sprintf(
		"%s  # change %s: Reeve undoes edits of its children",
		parent.command("edit", ""),
		cmp.Or(field, "it"),
	)
}

// change is the command that changes a workload, or else the Plant that it belongs to.
func (q *inquiry) change(w owner, verb, arguments string) string {
	if w.kind == "deployment" {
		// For a user who may not read it, the Deployment is the best guess.
		if d, _ := deployments.get(q, w.namespace, w.name); d != nil {
			if parent, found := parentOf(d); found {
				w = parent
			}
		}
	}
	if w.kind == "plant" && verb != "scale" { // a Plant can be scaled
		return verbSources[verb].edit(w)
	}
	return w.command(verb, arguments)
}

// isParentsLabel reports whether Reeve would put a key back in a Service's selector. It leaves other keys alone.
func isParentsLabel(service *corev1.Service, key string) bool {
	_, found := parentOf(service)
	return found && (key == gameserveringress.GameServerLabel || service.Labels[key] == service.Spec.Selector[key])
}
