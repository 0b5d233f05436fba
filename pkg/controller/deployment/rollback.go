package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// rollbackRequest reads the annotation with which older clients ask for a
// revision, where 0 means the one before. kubectl edits the template itself.
func rollbackRequest(deployment *appsv1.Deployment) (revision int64, asked bool) {
	text, present := deployment.Annotations[appsv1.DeprecatedRollbackTo]
	if !present || deployment.Spec.Paused || deployment.DeletionTimestamp != nil {
		return 0, false
	}
	revision, err := strconv.ParseInt(text, 10, 64)
	return revision, err == nil
}

// planRollback returns the Deployment with the request answered, and what came of it.
func planRollback(o observed, revision int64) (*appsv1.Deployment, notice.Notice) {
	r := newRollout(o.deployment, o.sets)
	edited := o.deployment.DeepCopy()
	delete(edited.Annotations, appsv1.DeprecatedRollbackTo)
	if revision == 0 {
		revision = r.lastOldRevision()
	}
	all := r.all()
	i := slices.IndexFunc(all, func(set *draft) bool { return revision != 0 && set.revision() == revision })
	switch {
	case i < 0:
		return edited, notice.Warning("DeploymentRollbackRevisionNotFound", "There is no such revision to roll back to")
	case sameTemplate(&all[i].Spec.Template, &edited.Spec.Template):
		return edited, notice.Warning("DeploymentRollbackTemplateUnchanged", fmt.Sprintf("Revision %d has the present template", revision))
	}
	edited.Spec.Template = all[i].Spec.Template
	edited.Spec.Template.ObjectMeta = withoutHash(edited.Spec.Template.ObjectMeta)
	maps.DeleteFunc(edited.Annotations, func(key, _ string) bool { return !bookkeeping.Has(key) })
	copyAnnotations(edited.Annotations, all[i].annotations)
	return edited, notice.Notice{Type: corev1.EventTypeNormal, Reason: "DeploymentRollback", Message: fmt.Sprintf("Rolled back to revision %d", revision)}
}

func (c *Controller) rollBack(ctx context.Context, o observed, revision int64) error {
	edited, outcome := planRollback(o, revision)
	if _, err := c.deployments.Remember(c.config.Client.AppsV1().Deployments(edited.Namespace).Update(ctx, edited, metav1.UpdateOptions{})); err != nil {
		return fmt.Errorf("rolling back: %w", err)
	}
	klog.FromContext(ctx).Info("Answered a request to roll back", "outcome", outcome.Message)
	c.config.Recorder.Event(o.deployment, outcome.Type, outcome.Reason, outcome.Message)
	return nil
}
