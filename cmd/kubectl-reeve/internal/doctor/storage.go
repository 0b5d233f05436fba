package doctor

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/refusals"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// refusal is work that stock does, and that one of Reeve's controllers would leave undone.
func refusal(code, controller, format string, args ...any) Finding {
	return found(Error, code, format, args...).
		fix(editReeve, "leave the controller to kube-controller-manager, with -"+controller+" in --controllers")
}

func (e *exam) fallsToReeve(controller string) bool { return e.chosen.Has(controller) || e.Swapped() }

func (e *exam) hostPathFlag(context.Context) ([]Finding, error) {
	if !e.fallsToReeve(controllers.VolumeBinder) || !e.Stock.HasSwitch(stockflags.HostPathProvisioner) {
		return nil, nil
	}
	return []Finding{refusal("host-path-refused", controllers.VolumeBinder,
		"kube-controller-manager has --%s, and Reeve makes no volumes on its own disk", stockflags.HostPathProvisioner)}, nil
}

// refusedWork makes the checks that the daemon's try command makes too.
func (e *exam) refusedWork(ctx context.Context) (findings []Finding, failed error) {
	for _, check := range refusals.Checks {
		// chosen lacks a controller that is too new for the server's release, though a gate may turn it on in stock.
		if !e.fallsToReeve(check.Controller) && !e.named.Has(check.Controller) {
			continue
		}
		names, err := check.Find(ctx, e.Cluster)
		if failed = cmp.Or(failed, err); len(names) > 0 {
			findings = append(findings, refusal(check.Code, check.Controller, check.Consequence, text.Few(names)))
		}
	}
	return findings, failed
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
	return []Finding{
		found(Warning, "attachment-stray", "the PersistentVolume of %s is gone, or is not the disk that it was made for. "+
			"Unless its Node lists the disk, such an attachment stays, and may keep the disk from other Nodes", text.Few(left)).
			fix("kubectl delete volumeattachment %s  # once that Node does not use the disk", left[0]),
	}, nil
}
