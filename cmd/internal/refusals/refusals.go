// Package refusals finds the work in a cluster that kube-controller-manager does, and that Reeve would leave undone.
package refusals

import (
	"context"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/binder"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// Check looks for one kind of such work. It needs only the right to list, which stock's identity has.
type Check struct {
	// Subject is what the check reads, and Code names its finding.
	Subject, Code, Controller string
	// Consequence is a sentence, with %s for the names of the objects.
	Consequence string
	find        func(context.Context, kubernetes.Interface) ([]string, error)
}

// Find returns the sorted names of the objects that are affected.
func (c Check) Find(ctx context.Context, client kubernetes.Interface) ([]string, error) {
	names, err := c.find(ctx, client)
	slices.Sort(names)
	return names, err
}

// Checks are all of them.
var Checks = []Check{
	{
		Subject:     "the StorageClasses",
		Code:        "host-path-refused",
		Controller:  controllers.VolumeBinder,
		find:        hostPathClasses,
		Consequence: "StorageClass %s has the provisioner " + binder.HostPathProvisioner + ", so its claims would get no volume",
	},
	{
		Subject: "host-path volumes", Code: "host-path-refused", Controller: controllers.VolumeBinder, find: hostPathVolumes,
		Consequence: "Reeve deletes no host path, so the reclaim policy Delete would fail for %s",
	},
	{
		Subject: "Flex volumes", Code: "flex-refused", Controller: controllers.AttachDetach, find: flexVolumes,
		Consequence: "Reeve runs no Flex driver, so it would neither attach nor detach %s",
	},
	{
		Subject:     "the PodGroups' claims",
		Code:        "device-refused",
		Controller:  controllers.ResourceClaim,
		find:        groupsWithClaims,
		Consequence: "Reeve neither makes nor releases the ResourceClaims of PodGroups, which %s has",
	},
	{
		Subject:     "the DeviceTaintRules",
		Code:        "device-refused",
		Controller:  controllers.DeviceTaintEviction,
		find:        olderTaintRules,
		Consequence: "DeviceTaintRules are served as %s, and Reeve follows only those of v1",
	},
}

// cached has the API server answer a list from its memory.
var cached = metav1.ListOptions{ResourceVersion: "0"}

func hostPathClasses(ctx context.Context, client kubernetes.Interface) (names []string, _ error) {
	classes, err := client.StorageV1().StorageClasses().List(ctx, cached)
	if err != nil {
		return nil, err
	}
	for _, class := range resource.Pointers(classes.Items) {
		if class.Provisioner == binder.HostPathProvisioner {
			names = append(names, class.Name)
		}
	}
	return names, nil
}

func hostPathVolumes(ctx context.Context, client kubernetes.Interface) (names []string, _ error) {
	volumes, err := client.CoreV1().PersistentVolumes().List(ctx, cached)
	if err != nil {
		return nil, err
	}
	for _, volume := range resource.Pointers(volumes.Items) {
		// Stock fails to delete any other path too.
		if binder.DeletedByStock(volume) && strings.Contains(volume.Spec.HostPath.Path, "/tmp/") {
			names = append(names, volume.Name)
		}
	}
	return names, nil
}

func flexVolumes(ctx context.Context, client kubernetes.Interface) (names []string, _ error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, cached)
	if err != nil {
		return nil, err
	}
	for _, node := range resource.Pointers(nodes.Items) {
		for _, name := range attachdetach.UnsupportedVolumes(node) {
			names = append(names, name+" on "+node.Name)
		}
	}
	return names, nil
}

func groupsWithClaims(ctx context.Context, client kubernetes.Interface) (names []string, _ error) {
	if served, err := serves(client, schedulingv1beta1.SchemeGroupVersion, "podgroups"); !served {
		return nil, err
	}
	groups, err := client.SchedulingV1beta1().PodGroups(metav1.NamespaceAll).List(ctx, cached)
	if err != nil {
		return nil, err
	}
	for _, group := range resource.Pointers(groups.Items) {
		if len(group.Spec.ResourceClaims) > 0 {
			names = append(names, cache.MetaObjectToName(group).String())
		}
	}
	return names, nil
}

func olderTaintRules(_ context.Context, client kubernetes.Interface) ([]string, error) {
	for _, version := range []string{"v1", "v1beta2", "v1alpha3"} {
		served, err := serves(client, schema.GroupVersion{Group: resourcev1.GroupName, Version: version}, "devicetaintrules")
		if err != nil || served && version == "v1" {
			return nil, err
		} else if served {
			return []string{version}, nil
		}
	}
	return nil, nil
}

func serves(client kubernetes.Interface, version schema.GroupVersion, name string) (bool, error) {
	list, err := client.Discovery().ServerResourcesForGroupVersion(version.String())
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name }), nil
}
