// Package storageversiongc takes the API servers that have gone out of each StorageVersion.
package storageversiongc

import (
	"context"
	"fmt"

	internalv1alpha1 "k8s.io/api/apiserverinternal/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/storageversion"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Identities selects the Leases, in kube-system, by which API servers show that they exist.
var Identities = labels.SelectorFromSet(labels.Set{"apiserver.kubernetes.io/identity": "kube-apiserver"})

type storageVersion = internalv1alpha1.StorageVersion

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Versions cache.TypedSharedIndexInformer[*storageVersion]
	// Leases must cache only Identities.
	Leases cache.TypedSharedIndexInformer[*coordinationv1.Lease]
}

// Controller is the collector of storage versions.
type Controller struct {
	config   Config
	queue    *worker.Queue
	byServer *index.ByKeys[*storageVersion]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	byServer, err := index.NewByKeys(config.Versions, "reeve.dev/server", func(version *storageVersion) (ids []string) {
		for _, entry := range version.Status.StorageVersions {
			ids = append(ids, entry.APIServerID)
		}
		return ids
	})
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, byServer: byServer}
	c.queue = worker.NewQueue("storage_version_garbage_collector_storageversions", 1, c.sync)
	return c, nil
}

// Run collects until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	leaseChanged := func(change worker.Change[*coordinationv1.Lease]) {
		if change.New == nil {
			for _, version := range c.byServer.Under(change.Old.Name) {
				c.queue.Add(cache.MetaObjectToName(version))
			}
		}
	}
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.Enqueue(c.config.Versions, c.queue), worker.On(c.config.Leases, leaseChanged)},
	}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	version, found := index.Get(c.config.Versions, key)
	if !found {
		return nil
	}
	var remaining []internalv1alpha1.ServerStorageVersion
	for _, entry := range version.Status.StorageVersions {
		if exists, err := c.serverExists(ctx, entry.APIServerID); err != nil {
			return err
		} else if exists {
			remaining = append(remaining, entry)
		}
	}

	var err error
	switch client := c.config.Client.InternalV1alpha1().StorageVersions(); len(remaining) {
	case len(version.Status.StorageVersions):
	case 0:
		judged := &metav1.Preconditions{UID: &version.UID, ResourceVersion: &version.ResourceVersion}
		err = client.Delete(ctx, version.Name, metav1.DeleteOptions{Preconditions: judged})
	default:
		version = version.DeepCopy()
		version.Status.StorageVersions = remaining
		storageversion.SetCommonEncodingVersion(version)
		_, err = client.UpdateStatus(ctx, version, metav1.UpdateOptions{})
	}
	if err != nil && !failure.Gone(err, key.Name) { // a change brings the key back
		return fmt.Errorf("removing the servers that have gone: %w", err)
	}
	return nil
}

// serverExists confirms an absence live, since the cache may have yet to show a new server. Expiry does not count.
func (c *Controller) serverExists(ctx context.Context, id string) (bool, error) {
	if _, found := index.Get(c.config.Leases, cache.NewObjectName(metav1.NamespaceSystem, id)); found {
		return true, nil
	}
	lease, err := c.config.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, id, metav1.GetOptions{})
	if failure.Gone(err, id) && !apierrors.IsUnexpectedServerError(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reading the Lease of %s: %w", id, err)
	}
	return Identities.Matches(labels.Set(lease.Labels)), nil
}
