package daemonset

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// currentRevision returns the one revision of the set's template, and makes it if need be.
func (c *Controller) currentRevision(
	ctx context.Context, set *workloadcache.DaemonSet, sorted []*revisions.Revision, pods []*podcache.Pod,
) (*revisions.Revision, error) {
	known := c.memory.Of(set)
	if known.generation != set.Generation || len(revisions.Matching(sorted, known.data)) == 0 {
		template, err := c.readTemplate(ctx, set)
		if err != nil {
			return nil, err
		}
		data, err := revisions.Data(template, utiljson.Unmarshal)
		if err != nil {
			return nil, err
		}
		if known.generation != set.Generation {
			*known = memory{
				generation: set.Generation, data: workloadcache.DigestOf(data),
				backoffs: map[string]backoff{}, verdicts: verdicts{},
			}
		}
		if len(revisions.Matching(sorted, known.data)) == 0 {
			return c.createRevision(ctx, set, sorted, template, data)
		}
	}
	equal := revisions.Matching(sorted, known.data)
	current, duplicates := equal[len(equal)-1], equal[:len(equal)-1]
	if err := c.merge(ctx, current, duplicates, pods); err != nil {
		return nil, err
	}
	return current, c.history.MakeNewest(ctx, sorted, current)
}

func (c *Controller) createRevision(
	ctx context.Context,
	set *workloadcache.DaemonSet,
	sorted []*revisions.Revision,
	template podtemplate.Template,
	data []byte,
) (*revisions.Revision, error) {
	typed, err := template.Typed()
	if err != nil {
		return nil, err
	}
	hash := podtemplate.Hash(typed, set.Status.CollisionCount)
	revisionLabels := labels.Merge(template.Labels, labels.Set{hashLabel: hash})
	revision, err := c.history.Create(ctx, set, sorted, set.Name+"-"+hash, revisionLabels, data)
	if !errors.Is(err, revisions.ErrCollision) {
		return revision, c.history.Report(c.config.Recorder, set, err)
	}
	status := set.Status
	status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
	if err := c.updateStatus(ctx, set, status); err != nil {
		return nil, err
	}
	return nil, failure.ErrStale // the next sync has another name
}

// merge moves the pods of duplicate revisions to the current one, and deletes the duplicates.
func (c *Controller) merge(
	ctx context.Context, current *revisions.Revision, duplicates []*revisions.Revision, pods []*podcache.Pod,
) error {
	if len(duplicates) == 0 {
		return nil
	}
	hash := current.Labels[hashLabel]
	moved := slices.DeleteFunc(slices.Clone(pods), func(pod *podcache.Pod) bool {
		isOf := func(revision *revisions.Revision) bool { return revision.Labels[hashLabel] == pod.Labels[hashLabel] }
		return isOf(current) || !slices.ContainsFunc(duplicates, isOf)
	})
	if len(moved) == 0 {
		return c.history.Delete(ctx, duplicates)
	}
	_, err := c.control.Each(moved, func(pod *podcache.Pod) error {
		meta := metav1.ObjectMeta{UID: pod.UID, Labels: map[string]string{hashLabel: hash}}
		return c.control.Patch(ctx, pod, podtemplate.With(nil, podtemplate.Encode(meta), "metadata"))
	})
	if err != nil {
		return err
	}
	return failure.ErrStale // as the pods were read, they would look outdated
}
