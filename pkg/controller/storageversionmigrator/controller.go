// Package storageversionmigrator carries out StorageVersionMigrations: it has the API server store each object of
// a resource afresh, in the present storage version and under the present encryption key.
package storageversionmigrator

import (
	"context"
	"errors"
	"fmt"
	"sync"

	migrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	queueName = "storage-version-migrator-controller"
	workers   = 5
)

// Config is what the controller needs.
type Config struct {
	Client    dynamic.Interface
	Metadata  metadata.Interface
	Discovery discovery.ServerResourcesInterfaceWithContext
	Mapper    meta.RESTMapper
	Clock     clock.PassiveClock

	// Resource is StorageVersionMigrations, in the version of Migrations.
	Resource   schema.GroupVersionResource
	Migrations cache.TypedSharedIndexInformer[*unstructured.Unstructured]
}

// Controller is the migrator. Its keys are the resources that are migrated, so each has one migration at a time.
type Controller struct {
	config     Config
	queue      *worker.Queue
	byResource *index.ByKeys[*unstructured.Unstructured]
	// cursors maps a resource to its cursor.
	cursors sync.Map
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	byResource, err := index.NewByKeys(config.Migrations, "reeve.dev/resource",
		func(migration *unstructured.Unstructured) []string { return []string{keyOf(migration).Name} })
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, byResource: byResource}
	c.queue = worker.NewQueue(queueName, workers, c.sync)
	return c, nil
}

func keyOf(migration *unstructured.Unstructured) cache.ObjectName {
	named, _, _ := unstructured.NestedStringMap(migration.Object, "spec", "resource") // the API server has validated it
	return cache.ObjectName{Name: schema.GroupResource{Group: named["group"], Resource: named["resource"]}.String()}
}

// Run migrates until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	changed := func(change worker.Change[*unstructured.Unstructured]) {
		for _, migration := range change.Versions() {
			c.queue.Add(keyOf(migration))
		}
	}
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.Migrations, changed)},
	}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	var migrations []*Migration
	for _, object := range c.byResource.Under(key.Name) {
		migration := &Migration{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, migration); err != nil {
			return fmt.Errorf("decoding %s: %w", object.GetName(), err)
		}
		migrations = append(migrations, migration)
	}
	migration := Next(migrations)
	if migration == nil {
		return nil
	}

	changed, err := c.advance(ctx, migration)
	if fatal, ok := errors.AsType[fatalError](err); ok {
		klog.FromContext(ctx).Error(fatal, "The migration has failed", "migration", migration.Name)
		c.set(migration, migrationv1.MigrationFailed, metav1.ConditionTrue, "StorageVersionMigrationFailed", fatal.Error())
	} else if err != nil {
		return fmt.Errorf("migration %s: %w", migration.Name, err)
	} else if !changed {
		c.queue.Add(key)
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(migration)
	if err == nil {
		_, err = c.config.Client.Resource(c.config.Resource).
			UpdateStatus(ctx, &unstructured.Unstructured{Object: fields}, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating the status of %s: %w", migration.Name, err)
	}
	return nil
}

// advance works on a migration's step, and changes its status if that is done.
func (c *Controller) advance(ctx context.Context, migration *Migration) (changed bool, err error) {
	resource, step := schema.GroupResource(migration.Spec.Resource), StepOf(migration)
	if step == Start {
		c.set(migration, migrationv1.MigrationRunning, metav1.ConditionTrue, "MigrationRunning", "Objects are rewritten")
		return true, c.markCRD(ctx, resource, func(d *crd) *crdStatus { return d.started(migration.Name) })
	}
	if step == Finish {
		succeeded := has(migration, migrationv1.MigrationSucceeded)
		c.cursors.Delete(resource)
		c.set(migration, migrationv1.MigrationRunning, metav1.ConditionFalse, "MigrationCompleted", "It has ended")
		return true, c.markCRD(ctx, resource, func(d *crd) *crdStatus { return d.finished(succeeded) })
	}

	t, err := c.resolve(migration)
	if err != nil {
		return false, err
	}
	if step == Pin {
		migration.Status.ResourceVersion, err = c.currentVersion(ctx, migration, t)
		return true, err
	}
	if last, err := c.rewritePage(ctx, migration, t); !last {
		return false, err
	}
	klog.FromContext(ctx).Info("The migration has succeeded", "migration", migration.Name)
	c.set(migration, migrationv1.MigrationSucceeded, metav1.ConditionTrue, "StorageVersionMigrationSucceeded",
		"Every object has been stored afresh")
	return true, nil
}

func (c *Controller) set(
	migration *Migration, kind migrationv1.MigrationConditionType, holds metav1.ConditionStatus, reason, message string,
) {
	meta.SetStatusCondition(&migration.Status.Conditions, metav1.Condition{
		Type: string(kind), Status: holds, Reason: reason, Message: notice.Shorten(message),
		ObservedGeneration: migration.Generation, LastTransitionTime: metav1.NewTime(c.config.Clock.Now()),
	})
}
