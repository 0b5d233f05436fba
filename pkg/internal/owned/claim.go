package owned

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
)

// referencePatch changes one owner reference, on exactly one version of a dependent.
type referencePatch struct {
	Metadata struct {
		UID               types.UID         `json:"uid"`
		ResourceVersion   string            `json:"resourceVersion"`
		OwnerReferences   []referenceChange `json:"ownerReferences"`
		Finalizers        []string          `json:"finalizers,omitempty"`
		RemovedFinalizers []string          `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	} `json:"metadata"`
}

type referenceChange struct {
	metav1.OwnerReference
	Directive string `json:"$patch,omitempty"`
}

// Claim adopts the family's orphans and releases its strays. The owner must have just been
// read live: adopting for one that is being deleted would undo an orphaning delete.
func (d *Dependents[T]) Claim(ctx context.Context, owner metav1.Object, family Family[T]) error {
	reference := *metav1.NewControllerRef(owner, d.config.OwnerKind)
	for _, stray := range family.Strays {
		if err := d.changeReference(ctx, stray, referenceChange{OwnerReference: reference, Directive: "delete"}); err == nil {
			klog.FromContext(ctx).Info("Released a dependent that the selector no longer matches", "dependent", stray.GetName())
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("releasing %s: %w", stray.GetName(), err)
		}
	}
	for _, orphan := range family.Orphans {
		if err := d.changeReference(ctx, orphan, referenceChange{OwnerReference: reference}); err == nil {
			klog.FromContext(ctx).Info("Adopted a dependent", "dependent", orphan.GetName())
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("adopting %s: %w", orphan.GetName(), err)
		}
	}
	return nil
}

func (d *Dependents[T]) changeReference(ctx context.Context, dependent T, change referenceChange) error {
	var patch referencePatch
	patch.Metadata.UID, patch.Metadata.ResourceVersion = dependent.GetUID(), dependent.GetResourceVersion()
	patch.Metadata.OwnerReferences = []referenceChange{change}
	if change.Directive == "" {
		patch.Metadata.Finalizers = d.config.Finalizers
	} else {
		patch.Metadata.RemovedFinalizers = d.config.Finalizers // or another owner might adopt it first, and never remove them
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return d.config.Patch(ctx, dependent, body)
}
