// Package rootca publishes, in each namespace, the bundle with which pods verify the API server.
package rootca

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/cabundle"
	"github.com/reeve-k8s/reeve/pkg/internal/everynamespace"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// Name is the name of the ConfigMaps.
const Name = cabundle.Name

const (
	bundleKey             = cabundle.Key
	descriptionAnnotation = "kubernetes.io/description"
	description           = "The CA bundle with which pods verify the API server at its in-cluster addresses. It is not meant for anything else."

	// workers is more than one, so that a namespace with a slow webhook delays no other.
	workers = 5
)

// BundleSource says where the bundle comes from, for each controller that hands it out.
type BundleSource = cabundle.Source

// Config is what the controller needs.
type Config struct {
	Client     kubernetes.Interface
	Namespaces coreinformers.NamespaceIndexInformer
	// ConfigMaps must cache only those called Name.
	ConfigMaps *resource.Handle[*corev1.ConfigMap]
	Bundle     BundleSource
}

// Controller is the publisher.
type Controller struct {
	config Config
	// bundle is what is published, which changes only while no worker runs.
	bundle string
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	return &Controller{config: config}
}

// Run publishes until ctx ends. It fails at once if that would cut pods off from the API server.
func (c *Controller) Run(ctx context.Context) error {
	return c.config.Bundle.Follow(ctx, c.publish)
}

func (c *Controller) publish(ctx context.Context, bundle string) error {
	c.bundle = bundle
	keeper := everynamespace.Keeper[*corev1.ConfigMap]{
		Name: Name, QueueName: "root_ca_cert_publisher", Workers: workers, Namespaces: c.config.Namespaces, Objects: c.config.ConfigMaps,
		New: func() *corev1.ConfigMap { return c.fill(&corev1.ConfigMap{}) }, Repair: c.repair,
	}
	return keeper.Run(ctx)
}

func (c *Controller) fill(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	configMap.Data = map[string]string{bundleKey: c.bundle}
	if configMap.Annotations[descriptionAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, descriptionAnnotation, description)
	}
	return configMap
}

func (c *Controller) repair(ctx context.Context, existing *corev1.ConfigMap) error {
	if len(existing.Data) == 1 && existing.Data[bundleKey] == c.bundle && existing.Annotations[descriptionAnnotation] != "" {
		return nil
	}
	_, err := c.config.Client.CoreV1().ConfigMaps(existing.Namespace).Update(ctx, c.fill(existing.DeepCopy()), metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating it: %w", err)
	}
	klog.FromContext(ctx).Info("Rewrote the bundle")
	return nil
}
