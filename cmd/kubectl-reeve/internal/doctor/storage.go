package doctor

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/refusals"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/volume/attachdetach"
	"github.com/reeve-k8s/reeve/staging/podcache"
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
	var left, inline []string
	var failed error
	for _, attachment := range kube.ByName(resource.Pointers(attachments.Items)) {
		if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
			if attachdetach.Stray(attachment, byName[*name]) {
				left = append(left, attachment.Name)
			}
		} else if stray, err := e.isStrayInline(ctx, attachment); err != nil {
			failed = err
		} else if stray {
			inline = append(inline, attachment.Name)
		}
	}
	return slices.Concat(
		strayAttachments(left, "the PersistentVolume of %s is gone, or is not the disk that it was made for. "+
			"Unless its Node lists the disk, such an attachment stays, and may keep the disk from other Nodes"),
		strayAttachments(
			inline,
			"no pod uses the inline volume of %s. Such an attachment stays, and may keep the disk from other Nodes",
		),
	), failed
}

func strayAttachments(names []string, format string) []Finding {
	if len(names) == 0 {
		return nil
	}
	return []Finding{found(Warning, "attachment-stray", format, text.Few(names)).
		fix("kubectl delete volumeattachment %s  # once that Node does not use the disk", names[0])}
}

// isStrayInline reads the Node and its pods for each attachment, since few clusters have any of an inline volume.
func (e *exam) isStrayInline(ctx context.Context, attachment *storagev1.VolumeAttachment) (bool, error) {
	if attachment.DeletionTimestamp != nil {
		return false, nil
	}
	node, err := kube.Optional(e.CoreV1().Nodes().Get(ctx, attachment.Spec.NodeName, metav1.GetOptions{}))
	if err != nil || !attachdetach.StrayInline(attachment, node, nil) {
		return false, err
	}
	onNode := fields.OneTermEqualSelector("spec.nodeName", attachment.Spec.NodeName).String()
	list, err := e.CoreV1().Pods(metav1.NamespaceAll).List(ctx, kube.Cached(metav1.ListOptions{FieldSelector: onNode}))
	if err != nil {
		return false, err
	}
	var pods []*podcache.Pod
	for _, pod := range resource.Pointers(list.Items) {
		pods = append(pods, podcache.Compact(pod, nil))
	}
	return attachdetach.StrayInline(attachment, node, pods), nil
}
