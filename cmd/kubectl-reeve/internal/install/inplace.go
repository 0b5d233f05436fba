package install

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// StockUser is who a daemon in kube-controller-manager's place is to the API server.
const StockUser = user.KubeControllerManager

// InPlaceRoles returns the accounts, roles and bindings that the add-ons of a set need in stock's place.
// The bindings have names of their own, so that a daemon beside stock keeps its rights meanwhile.
func InPlaceRoles(set controllers.Set, serviceAccounts bool) ([]*Object, error) {
	addOns := set.Where(func(row controllers.Row) bool { return !row.InStock })
	objects, err := Roles(addOns, serviceAccounts)
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(obj *Object) bool { return len(Users(obj, addOns)) == 0 })
	for _, obj := range objects {
		if !strings.HasSuffix(obj.GetKind(), "RoleBinding") {
			continue
		}
		obj.SetName(obj.GetName() + ":in-place")
		subjects, _, err := unstructured.NestedSlice(obj.Object, "subjects")
		if err != nil {
			return nil, err
		}
		if subjects[0].(map[string]any)["name"] == DaemonUser {
			obj.Object["subjects"] = []any{map[string]any{"kind": rbacv1.UserKind, "name": StockUser, "apiGroup": rbacv1.GroupName}}
		}
	}
	return objects, nil
}

// KubeadmPatch is a strategic merge patch of kube-controller-manager's static pod.
type KubeadmPatch struct {
	Spec struct {
		Containers []containerPatch `json:"containers"`
	} `json:"spec"`
}

type containerPatch struct {
	Name  string `json:"name"`
	Image string `json:"image"`
	// Args come after kubeadm's flags, which are in the command.
	Args []string `json:"args,omitempty"`
}

// NewKubeadmPatch swaps the image, and names the add-ons of a set.
func NewKubeadmPatch(image string, set controllers.Set, flags []string) (patch KubeadmPatch) {
	if addOns := set.Where(func(row controllers.Row) bool { return !row.InStock }); len(addOns) > 0 {
		flags = slices.Insert(slices.Clone(flags), 0, "--controllers="+addOns.Flag())
	}
	patch.Spec.Containers = []containerPatch{{Name: stockpod.Program, Image: image, Args: flags}}
	return patch
}
