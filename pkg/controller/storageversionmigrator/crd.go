package storageversionmigrator

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
)

const (
	// crdFieldManager is stock's.
	crdFieldManager = "migration-runner-controller"
	migrating       = "StorageMigrating"
)

var crds = schema.GroupVersionResource{
	Group:    "apiextensions.k8s.io",
	Version:  "v1",
	Resource: "customresourcedefinitions",
}

// crd has the fields of a CustomResourceDefinition that a migration reads or writes.
type crd struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              crdSpec   `json:"spec,omitzero"`
	Status            crdStatus `json:"status"`
}

type crdSpec struct {
	Versions []crdVersion `json:"versions"`
}

type crdVersion struct {
	Name    string `json:"name"`
	Storage bool   `json:"storage"`
}

type crdStatus struct {
	Conditions     []metav1.Condition `json:"conditions"`
	StoredVersions []string           `json:"storedVersions"`
}

// status returns what to apply. It always has storedVersions: an apply that left out
// what this manager once set would reset them to the storage version alone.
func (d *crd) status(holds metav1.ConditionStatus, reason, message string) *crdStatus {
	return &crdStatus{
		StoredVersions: d.Status.StoredVersions,
		Conditions: []metav1.Condition{
			{Type: migrating, Status: holds, Reason: reason, Message: message, ObservedGeneration: d.Generation},
		},
	}
}

// started returns the status for the start of a migration, or nil if the CRD has it.
func (d *crd) started(migration string) *crdStatus {
	have := meta.FindStatusCondition(d.Status.Conditions, migrating)
	if have != nil && have.Status == metav1.ConditionTrue && have.ObservedGeneration == d.Generation {
		return nil
	}
	return d.status(metav1.ConditionTrue, "MigrationRunning", "StorageVersionMigration "+migration+" is running")
}

// finished returns the status for the end of a migration, or nil if the CRD has it. The stored
// versions shrink only if every object was rewritten while the storage version stayed the same.
func (d *crd) finished(succeeded bool) *crdStatus {
	have := meta.FindStatusCondition(d.Status.Conditions, migrating)
	switch {
	case have == nil || have.Status != metav1.ConditionTrue:
		return nil
	case !succeeded:
		return d.status(metav1.ConditionFalse, "MigrationFailed", "Some objects may still be stored in older versions")
	case have.ObservedGeneration != d.Generation:
		return d.status(metav1.ConditionFalse, "MigrationSucceeded",
			"The CRD changed meanwhile, so storedVersions stays as it is: migrate again")
	}
	status := d.status(metav1.ConditionFalse, "MigrationSucceeded", "All objects are stored in the storage version")
	for _, version := range d.Spec.Versions {
		if version.Storage {
			status.StoredVersions = []string{version.Name}
		}
	}
	return status
}

// markCRD applies what change returns to the CRD of a resource, if that has one.
func (c *Controller) markCRD(ctx context.Context, resource schema.GroupResource, change func(*crd) *crdStatus) error {
	name, client := resource.String(), c.config.Client.Resource(crds)
	live, err := client.Get(ctx, name, metav1.GetOptions{})
	if failure.Gone(err, name) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading CRD %s: %w", name, err)
	}
	var have crd
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &have); err != nil {
		return fmt.Errorf("decoding CRD %s: %w", name, err)
	}
	status := change(&have)
	if status == nil {
		return nil
	}
	status.Conditions[0].LastTransitionTime = metav1.NewTime(c.config.Clock.Now())
	patch, err := json.Marshal(crd{
		TypeMeta:   have.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: have.UID, ResourceVersion: have.ResourceVersion},
		Status:     *status,
	})
	if err == nil {
		_, err = client.Patch(ctx, name, types.ApplyPatchType, patch,
			metav1.PatchOptions{FieldManager: crdFieldManager, Force: new(true)}, "status")
	}
	if err != nil {
		return fmt.Errorf("marking CRD %s: %w", name, err)
	}
	return nil
}
