package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/release"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
)

// inPlaceManifests prints what a daemon in kube-controller-manager's place needs. It asks no cluster.
func (p *plugin) inPlaceManifests(o manifestOptions) error {
	if _, err := controllers.Choose(o.Controllers); err != nil {
		return err
	}
	addOns := controllers.ChooseNamed(o.Controllers).Where(func(row controllers.Row) bool { return !row.InStock })
	switch {
	case o.staticPod || o.deployment || o.fromStock != "":
		return errors.New("--static-pod, --deployment and --from-stock are for a daemon beside kube-controller-manager")
	case o.kubeadmPatch:
		image := cmp.Or(strings.TrimSpace(o.Image), release.InPlaceImage+":"+release.InPlaceTag(release.Version()))
		return p.out.data(cmp.Or(p.format, asYAML), install.NewKubeadmPatch(image, addOns, o.More))
	case o.Image != "" || len(o.More) > 0:
		return errors.New("--image and the daemon's flags need --kubeadm-patch")
	case len(addOns) == 0:
		return errors.New("kube-controller-manager's own controllers need nothing applied. Name the add-ons in --controllers")
	}
	// kubeadm, kOps, Talos and RKE2 all give stock that flag.
	serviceAccounts := o.ServiceAccounts || !o.serviceAccountsGiven
	crds, crdErr := install.CRDs(addOns)
	roles, err := install.InPlaceRoles(addOns, serviceAccounts)
	if err = cmp.Or(crdErr, err); err != nil {
		return err
	}
	return p.out.objects(p.format, slices.Concat(crds, roles))
}
