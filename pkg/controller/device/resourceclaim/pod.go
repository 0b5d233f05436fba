package resourceclaim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// fieldManager is stock's, so that each program can replace the other's entries.
const fieldManager = "ResourceClaimController"

// blocked is why an entry gets no claim until some other object changes.
type blocked string

func (b blocked) Error() string { return string(b) }

func (c *Controller) syncPod(ctx context.Context, key cache.ObjectName) error {
	pod, found := index.Get(c.config.Pods, key)
	if !found || !pod.Active() {
		c.notices.Show(key, false)
		return nil
	}
	entries := slices.Clone(pod.StorageOrNone().Devices)
	var notices []notice.Addressed
	var errs []error
	for i, entry := range entries {
		claim, err := c.ensureClaim(ctx, pod, entry)
		isBlocked := errors.As(err, new(blocked))
		if isBlocked || !apierrors.IsConflict(err) && err != nil && !failure.MayHaveLanded(err) {
			warning := notice.Warning("FailedResourceClaimCreation", fmt.Sprintf("PodResourceClaim %s: %v", entry.Name, err))
			notices = append(notices, warning.To(podwrite.About(pod)))
		}
		if err == nil && claim != entry.Claim {
			entries[i].Claim, entries[i].Recorded = claim, true
		} else if !isBlocked {
			errs = append(errs, err)
		}
	}
	c.notices.Show(key, false, notices...)
	if !slices.Equal(entries, pod.StorageOrNone().Devices) {
		errs = append(errs, c.record(ctx, pod, entries))
	}
	for _, entry := range entries {
		errs = append(errs, c.reserve(ctx, pod, entry))
	}
	return errors.Join(errs...)
}

// ensureClaim returns the name of an entry's claim. It creates before the caller records, and the owner and the
// annotation find the claim again after a crash between the two.
func (c *Controller) ensureClaim(ctx context.Context, pod *podcache.Pod, entry podcache.DeviceClaim) (string, error) {
	if entry.Template == "" || entry.Recorded && entry.Claim == "" {
		return entry.Claim, nil
	}
	recorded := cache.NewObjectName(pod.Namespace, entry.Claim)
	if claim, found := index.Get(c.config.Claims, recorded); found && metav1.IsControlledBy(claim, pod) {
		return entry.Claim, nil
	} else if found && ownedByGroup(claim) {
		return "", blocked("the claim belongs to a PodGroup, and Reeve keeps no claims for PodGroups")
	}
	if err := c.checkGroup(pod, entry); err != nil {
		return "", err
	}
	if entry.Recorded {
		// A second claim would take a second device, and the cache may only be behind.
		if live, err := c.claimClient.Get(ctx, recorded); err != nil {
			return "", err
		} else if live != nil && metav1.IsControlledBy(live, pod) {
			return "", failure.ErrStale
		}
	}
	owned := slices.DeleteFunc(c.claimsByOwner.ControlledBy(pod.UID),
		func(claim *resourcev1.ResourceClaim) bool { return claim.Namespace != pod.Namespace })
	if claim := madeFor(entry, owned); claim != nil {
		return claim.Name, nil
	}
	return c.createClaim(ctx, pod, entry)
}

func ownedByGroup(claim *resourcev1.ResourceClaim) bool {
	controller := metav1.GetControllerOfNoCopy(claim)
	return controller != nil && controller.Kind == "PodGroup"
}

// checkGroup keeps a pod from getting a claim of its own in place of its group's.
func (c *Controller) checkGroup(pod *podcache.Pod, entry podcache.DeviceClaim) error {
	name := groupOf(pod)
	if name == "" || c.config.Groups == nil {
		return nil
	}
	switch group, found := index.Get(c.config.Groups, cache.NewObjectName(pod.Namespace, name)); {
	case !found:
		return blocked(fmt.Sprintf("PodGroup %q does not exist", name))
	case sharedWithGroup(entry, group):
		return blocked(fmt.Sprintf("the claim belongs to PodGroup %q, and Reeve makes no claims for PodGroups", name))
	}
	return nil
}

func (c *Controller) createClaim(ctx context.Context, pod *podcache.Pod, entry podcache.DeviceClaim) (string, error) {
	source, found := index.Get(c.config.Templates, cache.NewObjectName(pod.Namespace, entry.Template))
	if !found {
		return "", blocked(fmt.Sprintf("ResourceClaimTemplate %q does not exist", entry.Template))
	}
	var template podtemplate.Template
	text, err := json.Marshal(source.Object["spec"])
	if err = errors.Join(err, json.Unmarshal(text, &template)); err != nil {
		return "", fmt.Errorf("decoding the template: %w", err)
	}
	// No create can be made to depend on the pod, which may have finished and lost its claim for that reason.
	if live, err := c.livePod(ctx, cache.MetaObjectToName(pod)); err != nil {
		return "", err
	} else if live == nil || live.UID != pod.UID || !live.Active() || !slices.Contains(live.Storage.Devices, entry) {
		return "", failure.ErrStale
	}

	claim := podtemplate.Template{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: namePrefix(pod.Name, entry.Name), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
		},
	}}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, resourcev1.PodResourceClaimAnnotation, entry.Name)
	var created resourcev1.ResourceClaim
	err = claim.Post(ctx, c.claimClient.REST, pod.Namespace, c.claimClient.Resource, &created)
	countCreate(template.Spec, err)
	if failure.NamespaceClosed(err) {
		return entry.Claim, nil
	} else if err != nil {
		return "", failure.Blame(err)
	}
	klog.FromContext(ctx).V(2).Info("Created a ResourceClaim", "claim", created.Name)
	return created.Name, nil
}

// livePod returns nil if there is none.
func (c *Controller) livePod(ctx context.Context, key cache.ObjectName) (*podcache.Pod, error) {
	pod, err := c.podClient.Get(ctx, key)
	if pod == nil {
		return nil, err
	}
	return podcache.Compact(pod, nil), nil
}

// record sends all entries, since an apply removes those that its manager leaves out.
func (c *Controller) record(ctx context.Context, pod *podcache.Pod, entries []podcache.DeviceClaim) error {
	status := corev1apply.PodStatus()
	for _, entry := range entries {
		if entry.Recorded && entry.Claim != "" {
			status.WithResourceClaimStatuses(
				corev1apply.PodResourceClaimStatus().WithName(entry.Name).WithResourceClaimName(entry.Claim))
		}
	}
	_, err := c.config.Client.CoreV1().Pods(pod.Namespace).ApplyStatus(ctx,
		corev1apply.Pod(pod.Name, pod.Namespace).WithUID(pod.UID).WithStatus(status),
		metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("recording the pod's claims: %w", err)
	}
	return nil
}

func (c *Controller) reserve(ctx context.Context, pod *podcache.Pod, entry podcache.DeviceClaim) error {
	claim, _ := index.Get(c.config.Claims, cache.NewObjectName(pod.Namespace, entry.Claim))
	if !needsReservation(pod, entry, claim) || reservedForGroup(pod, claim) {
		return nil
	}
	edited := claim.DeepCopy()
	edited.Status.ReservedFor = append(edited.Status.ReservedFor,
		resourcev1.ResourceClaimConsumerReference{Resource: string(corev1.ResourcePods), Name: pod.Name, UID: pod.UID})
	if _, err := c.claimClient.Update(ctx, claim, edited, "status"); err != nil {
		return fmt.Errorf("reserving claim %s: %w", claim.Name, err)
	}
	return nil
}

func reservedForGroup(pod *podcache.Pod, claim *resourcev1.ResourceClaim) bool {
	return slices.ContainsFunc(claim.Status.ReservedFor, func(consumer resourcev1.ResourceClaimConsumerReference) bool {
		return consumer.Resource == "podgroups" && consumer.Name == groupOf(pod)
	})
}
