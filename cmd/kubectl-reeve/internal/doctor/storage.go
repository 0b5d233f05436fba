package doctor

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// refusal is work that stock does, and that one of Reeve's controllers would leave undone.
func refusal(code, controller, format string, args ...any) Finding {
	return found(Error, code, format, args...).
		fix(editReeve, "leave the controller to kube-controller-manager, with -"+controller+" in --controllers")
}

func (e *exam) fallsToReeve(controller string) bool { return e.chosen.Has(controller) || e.Swapped() }

func (e *exam) hostPaths(ctx context.Context) (findings []Finding, _ error) {
	if !e.fallsToReeve(controllers.VolumeBinder) {
		return nil, nil
	}
	refuse := func(format string, args ...any) {
		findings = append(findings, refusal("host-path-refused", controllers.VolumeBinder, format, args...))
	}
	if e.Stock.HasSwitch(stockflags.HostPathProvisioner) {
		refuse("kube-controller-manager has --%s, and Reeve makes no volumes on its own disk", stockflags.HostPathProvisioner)
	}
	classes, err := e.StorageV1().StorageClasses().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return findings, err
	}
	for _, class := range kube.ByName(resource.Pointers(classes.Items)) {
		if class.Provisioner == binder.HostPathProvisioner {
			refuse("StorageClass %s has the provisioner %s, so its claims would get no volume", class.Name, class.Provisioner)
		}
	}
	volumes, err := e.CoreV1().PersistentVolumes().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return findings, err
	}
	var kept []string
	for _, volume := range kube.ByName(resource.Pointers(volumes.Items)) {
		// Stock fails to delete any other path too.
		if binder.DeletedByStock(volume) && strings.Contains(volume.Spec.HostPath.Path, "/tmp/") {
			kept = append(kept, volume.Name)
		}
	}
	if len(kept) > 0 {
		refuse("Reeve deletes no host path, so the reclaim policy Delete would fail for %s", text.Few(kept))
	}
	return findings, nil
}

func (e *exam) flexVolumes(ctx context.Context) ([]Finding, error) {
	if !e.fallsToReeve(controllers.AttachDetach) {
		return nil, nil
	}
	nodes, err := e.CoreV1().Nodes().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	var volumes []string
	for _, node := range kube.ByName(resource.Pointers(nodes.Items)) {
		for _, name := range attachdetach.UnsupportedVolumes(node) {
			volumes = append(volumes, name+" on "+node.Name)
		}
	}
	if len(volumes) == 0 {
		return nil, nil
	}
	return []Finding{refusal("flex-refused", controllers.AttachDetach,
		"Reeve runs no Flex driver, so it would neither attach nor detach %s", text.Few(volumes))}, nil
}

func (e *exam) orphanedAttachments(ctx context.Context) ([]Finding, error) {
	if !e.fallsToReeve(controllers.AttachDetach) {
		return nil, nil
	}
	// Attachments first, so that none is newer than the list of volumes.
	attachments, err := e.StorageV1().VolumeAttachments().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	volumes, err := e.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	byName := map[string]*corev1.PersistentVolume{}
	for _, volume := range resource.Pointers(volumes.Items) {
		byName[volume.Name] = volume
	}
	var left []string
	for _, attachment := range kube.ByName(resource.Pointers(attachments.Items)) {
		if name := attachment.Spec.Source.PersistentVolumeName; name != nil && attachdetach.Stray(attachment, byName[*name]) {
			left = append(left, attachment.Name)
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	return []Finding{found(Warning, "attachment-stray", "the PersistentVolume of %s is gone, or is not the disk that it was made for. "+
		"Such an attachment is never deleted, and may keep its disk from other Nodes", text.Few(left)).
		fix("kubectl delete volumeattachment %s  # once that Node does not use the disk", left[0])}, nil
}

func (e *exam) groupClaims(ctx context.Context) ([]Finding, error) {
	served := schedulingv1beta1.SchemeGroupVersion.WithResource("podgroups")
	if has, err := e.servesFor(ctx, controllers.ResourceClaim, served); !has {
		return nil, err
	}
	groups, err := kube.List[schedulingv1beta1.PodGroup](ctx, e.Cluster, served, metav1.ListOptions{})
	names := sets.New[string]()
	for _, group := range groups {
		if len(group.Spec.ResourceClaims) > 0 {
			names.Insert(cache.MetaObjectToName(group).String())
		}
	}
	if len(names) == 0 {
		return nil, err
	}
	return []Finding{refusal("device-refused", controllers.ResourceClaim,
		"Reeve neither makes nor releases the ResourceClaims of PodGroups, which %s has", text.Few(sets.List(names)))}, nil
}

func (e *exam) olderTaintRules(ctx context.Context) ([]Finding, error) {
	var served []string
	for _, version := range []string{"v1", "v1beta2", "v1alpha3"} {
		rules := schema.GroupVersionResource{Group: resourcev1.GroupName, Version: version, Resource: "devicetaintrules"}
		if has, err := e.servesFor(ctx, controllers.DeviceTaintEviction, rules); err != nil {
			return nil, err
		} else if has {
			served = append(served, version)
		}
	}
	if len(served) == 0 || slices.Contains(served, "v1") {
		return nil, nil
	}
	return []Finding{refusal("device-refused", controllers.DeviceTaintEviction,
		"DeviceTaintRules are served as %s, and Reeve follows only those of v1", served[0])}, nil
}

// servesFor reports whether a controller is to run, on a server that has a resource.
func (e *exam) servesFor(ctx context.Context, controller string, resource schema.GroupVersionResource) (bool, error) {
	// chosen lacks a controller that is too new for the server's release, though a gate may turn it on in stock.
	if !e.fallsToReeve(controller) && !e.named.Has(controller) {
		return false, nil
	}
	return e.Serves(ctx, resource)
}
