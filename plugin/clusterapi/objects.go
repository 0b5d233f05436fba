package clusterapi

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

const (
	clusterNameLabel    = "cluster.x-k8s.io/cluster-name"
	deploymentNameLabel = "cluster.x-k8s.io/deployment-name"
	controlPlaneLabel   = "cluster.x-k8s.io/control-plane"

	pausedAnnotation          = "cluster.x-k8s.io/paused"
	skipRemediationAnnotation = "cluster.x-k8s.io/skip-remediation"
	remediateAnnotation       = "cluster.x-k8s.io/remediate-machine"
	excludeDrainAnnotation    = "machine.cluster.x-k8s.io/exclude-node-draining"
)

type named struct {
	Name string `json:"name"`
}

type cluster struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Paused bool `json:"paused"`
	} `json:"spec"`
}

type machineSpec struct {
	ClusterName       string `json:"clusterName"`
	ProviderID        string `json:"providerID"`
	Version           string `json:"version"`
	InfrastructureRef named  `json:"infrastructureRef"`
	Bootstrap         struct {
		ConfigRef named `json:"configRef"`
	} `json:"bootstrap"`
}

type machine struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              machineSpec `json:"spec"`
	Status            struct {
		Phase     string `json:"phase"`
		NodeRef   named  `json:"nodeRef"`
		Addresses []struct {
			Address string `json:"address"`
		} `json:"addresses"`
	} `json:"status"`
}

type machineSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas int `json:"replicas"`
		Template struct {
			Spec machineSpec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type healthCheck struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterName string               `json:"clusterName"`
		Selector    metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
}

func (h *healthCheck) selects(m *machine) bool {
	selector, err := metav1.LabelSelectorAsSelector(&h.Spec.Selector)
	return err == nil && h.Spec.ClusterName == m.Spec.ClusterName && selector.Matches(labels.Set(m.Labels))
}

func get[T any](ctx context.Context, client dynamic.ResourceInterface, name string) (*T, error) {
	source, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	object := new(T)
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(source.Object, object)
}

func list[T any](ctx context.Context, client dynamic.ResourceInterface, with labels.Set) ([]T, error) {
	sources, err := client.List(ctx, metav1.ListOptions{LabelSelector: with.String()})
	if err != nil {
		return nil, err
	}
	objects := make([]T, len(sources.Items))
	for i, source := range sources.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(source.Object, &objects[i]); err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", source.GetKind(), source.GetName(), err)
		}
	}
	return objects, nil
}
