// Package serviceaccount gives each namespace its default ServiceAccount,
// without which admission refuses pods.
package serviceaccount

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/everynamespace"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// Name is the name of the accounts.
const Name = "default"

// workers is more than one, so that a namespace with a slow webhook delays no other.
const workers = 5

// Config is what the controller needs.
type Config struct {
	Namespaces coreinformers.NamespaceIndexInformer
	// Accounts must cache only those called Name.
	Accounts *resource.Handle[*corev1.ServiceAccount]
}

// Controller is the service account controller.
type Controller struct {
	keeper everynamespace.Keeper[*corev1.ServiceAccount]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	return &Controller{keeper: everynamespace.Keeper[*corev1.ServiceAccount]{
		Name: Name, QueueName: "serviceaccount", Workers: workers, Namespaces: config.Namespaces, Objects: config.Accounts,
		New: func() *corev1.ServiceAccount { return &corev1.ServiceAccount{} },
	}}
}

// Run keeps the accounts until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return c.keeper.Run(ctx)
}
