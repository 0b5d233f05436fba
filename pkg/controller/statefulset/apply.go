package statefulset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// apply returns the set's pods as they are after its writes.
func (c *Controller) apply(ctx context.Context, o observed, d desired) ([]*podcache.Pod, error) {
	writes := len(d.owners)+len(d.create)+len(d.lackClaims)+len(d.relabel)+len(d.delete) > 0
	if d.blocker != nil {
		if replaced, err := c.replaceBlocker(ctx, o, d.blocker); replaced || err != nil {
			return o.pods, err
		}
		d.notices = append(d.notices, notice.Warning("RolloutBlocked",
			"The rollout waits for pod "+d.blocker.Name+", which is outdated and not ready. Delete it to go on"))
	}
	if c.notices.Show(notice.About(setKind, o.set), writes, d.notices...); !writes {
		return o.pods, nil
	}
	// This also shows that the set still asks for what destroys a pod or its data.
	live, err := c.readSet(ctx, o.set)
	if err != nil {
		return o.pods, err
	}
	unchanged, ownersErr := c.changeEachOwners(ctx, o, d.owners)
	_, relabelErr := c.control.Each(d.relabel, func(pod *podcache.Pod) error { return c.relabel(ctx, o, pod) })
	_, claimsErr := c.control.Each(d.lackClaims, func(pod *podcache.Pod) error {
		return c.ensureClaims(ctx, o.set, live.Spec.VolumeClaimTemplates, pod.Name)
	})
	created, createErr := c.createPods(ctx, o, live.Spec.VolumeClaimTemplates, d.create)
	doomed := deletable(o.set, d.delete, unchanged, createErr != nil)
	deleted, deleteErr := c.control.Delete(ctx, o.set, doomed)
	c.memory.Of(o.set).backoff.record(o.set, created, doomed, c.config.Clock.Now())
	pods := podcontrol.Replace(append(o.pods, created...), deleted)
	return pods, errors.Join(ownersErr, relabelErr, claimsErr, createErr, failure.Blame(deleteErr))
}

// changeEachOwners returns the names of the claims that it could not change.
func (c *Controller) changeEachOwners(
	ctx context.Context, o observed, changes []ownerChange,
) (unchanged sets.Set[string], err error) {
	unchanged = sets.New[string]()
	for _, change := range changes {
		if err != nil && !failure.Refused(err) { // the server is in trouble
			unchanged.Insert(change.claim.Name)
		} else if changeErr := c.changeOwners(ctx, change); changeErr != nil {
			unchanged.Insert(change.claim.Name)
			err = c.warn(o.set, "FailedUpdate",
				fmt.Errorf("changing the owners of claim %s: %w", change.claim.Name, failure.Blame(changeErr)))
		}
	}
	return unchanged, err
}

func (c *Controller) createPods(
	ctx context.Context, o observed, claims []podtemplate.Template, wanted []newPod,
) ([]*podcache.Pod, error) {
	var pods []podtemplate.Template
	var claimsErr error
	templates := map[*revisions.Revision]podtemplate.Template{}
	for _, pod := range wanted {
		if _, read := templates[pod.revision]; !read {
			template, err := c.history.ReadTemplate(ctx, pod.revision)
			if err != nil {
				return nil, err
			}
			templates[pod.revision] = template
		}
		err := c.ensureClaims(ctx, o.set, claims, podName(o.set, pod.ordinal))
		if claimsErr = cmp.Or(claimsErr, err); err == nil {
			pods = append(pods, buildPod(o.set, templates[pod.revision], pod))
		} else if !errors.Is(err, errClaimGoing) { // a quota would refuse the next ones too
			break
		}
	}
	created, err := c.control.Create(ctx, o.set, len(pods), func(i int) podtemplate.Template { return pods[i] })
	if apierrors.IsAlreadyExists(err) { // a pod that is not the set's has the name
		return created, errors.Join(claimsErr, worker.Reported(err))
	}
	return created, errors.Join(claimsErr, failure.Blame(err))
}

func (c *Controller) relabel(ctx context.Context, o observed, pod *podcache.Pod) error {
	ordinal, _ := ordinalOf(o.set, pod)
	meta := metav1.ObjectMeta{UID: pod.UID, Labels: identityLabels(o.set, ordinal)}
	switch err := c.control.Patch(ctx, pod, podtemplate.With(nil, podtemplate.Encode(meta), "metadata")); {
	case err == nil:
		c.config.Recorder.Event(notice.About(setKind, o.set), corev1.EventTypeNormal, "SuccessfulUpdate",
			"Restored the labels of pod "+pod.Name)
	case !apierrors.IsNotFound(err):
		return c.warn(o.set, "FailedUpdate", fmt.Errorf("restoring the labels of pod %s: %w", pod.Name, failure.Blame(err)))
	}
	return nil
}

// replaceBlocker deletes a pod that has never run, and so holds no state. It never does so at a takeover, where the
// set must stay as it was found.
func (c *Controller) replaceBlocker(ctx context.Context, o observed, pod *podcache.Pod) (replaced bool, err error) {
	if !o.sawChange || pod.Phase != corev1.PodPending {
		return false, nil
	}
	live, err := c.config.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && live.UID != pod.UID {
		return false, failure.ErrStale
	} else if err != nil || everStarted(live) {
		return false, err
	}
	if err := podwrite.Delete(ctx, c.config.Client, pod, live.ResourceVersion, nil); err != nil {
		return false, fmt.Errorf("deleting pod %s: %w", pod.Name, err)
	}
	c.config.Recorder.Event(notice.About(setKind, o.set), corev1.EventTypeNormal, "SuccessfulDelete",
		"Deleted pod: "+pod.Name+", which was outdated and had never started")
	return true, nil
}

func everStarted(pod *corev1.Pod) bool {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return pod.Status.Phase != corev1.PodPending || slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
		return c.RestartCount > 0 || c.State.Running != nil || c.State.Terminated != nil ||
			c.LastTerminationState.Terminated != nil
	})
}
