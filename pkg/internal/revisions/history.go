// Package revisions keeps the ControllerRevisions of StatefulSets and DaemonSets.
package revisions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Revision is a cached ControllerRevision.
type Revision = workloadcache.ControllerRevision

// ErrCollision means that a revision of other data has the name.
var ErrCollision = errors.New("the name of the revision is taken")

// History finds and writes the revisions of one kind of owner.
type History struct {
	revisions *owned.Dependents[*Revision]
	pods      *owned.Dependents[*podcache.Pod]
	client    appsv1client.ControllerRevisionsGetter
	informer  workloadcache.ControllerRevisionInformer
	kind      schema.GroupVersionKind
}

// New adds the indexes that it needs. owners is the queue of the owners' keys.
func New(
	client appsv1client.ControllerRevisionsGetter,
	informer workloadcache.ControllerRevisionInformer,
	kind schema.GroupVersionKind,
	owners *worker.Queue,
	pods *owned.Dependents[*podcache.Pod],
) (h *History, err error) {
	h = &History{pods: pods, client: client, informer: informer, kind: kind}
	h.revisions, err = owned.New(owned.Config[*Revision]{
		OwnerKind: kind, Owners: owners, Informer: informer, Patch: h.patch,
		Claimable: func(revision *Revision) bool { return revision.DeletionTimestamp == nil },
	})
	return h, err
}

// Handler enqueues the owners that a change concerns. A new revision that has an owner is not one: stock ignores
// it, and Kubernetes' conformance tests expect to find a duplicate that they have added.
func (h *History) Handler() worker.Handler {
	return worker.On(h.informer, func(change worker.Change[*Revision]) {
		if change.Old != nil || metav1.GetControllerOfNoCopy(change.New) == nil {
			h.revisions.Enqueue(change, 0)
		}
	})
}

// Sort puts the oldest first.
func Sort(revisions []*Revision) {
	slices.SortFunc(revisions, func(a, b *Revision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Name, b.Name))
	})
}

// Matching returns those with the given data, in their order.
func Matching(revisions []*Revision, data workloadcache.Digest) []*Revision {
	return slices.DeleteFunc(slices.Clone(revisions), func(revision *Revision) bool { return revision.DataDigest != data })
}

func nextNumber(sorted []*Revision) int64 {
	if len(sorted) == 0 {
		return 1
	}
	return sorted[len(sorted)-1].Revision + 1
}

// Create adds a revision after the sorted ones. It returns the one that has its name, if that has the same data.
func (h *History) Create(
	ctx context.Context, owner metav1.Object, sorted []*Revision, name string, labels map[string]string, data []byte,
) (*Revision, error) {
	client := h.client.ControllerRevisions(owner.GetNamespace())
	revision, err := client.Create(ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: labels, Annotations: owner.GetAnnotations(),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, h.kind)},
		},
		Data: runtime.RawExtension{Raw: data}, Revision: nextNumber(sorted),
	}, metav1.CreateOptions{})
	if err == nil {
		klog.FromContext(ctx).Info("Created a ControllerRevision", "revision", name)
	} else if apierrors.IsAlreadyExists(err) {
		if revision, err = client.Get(ctx, name, metav1.GetOptions{}); err == nil && !bytes.Equal(revision.Data.Raw, data) {
			return nil, ErrCollision
		}
	}
	if err != nil {
		return nil, fmt.Errorf("creating ControllerRevision %s: %w", name, err)
	}
	return workloadcache.CompactControllerRevision(revision), nil
}

// Report shows on the owner that Create has failed, and returns the error for the sync.
func (h *History) Report(recorder record.EventRecorder, owner metav1.Object, err error) error {
	if err != nil && !failure.NamespaceClosed(err) {
		recorder.Event(notice.About(h.kind, owner), corev1.EventTypeWarning, "FailedCreate", notice.Shorten(err.Error()))
	}
	return failure.Blame(err)
}

// MakeNewest gives a revision the highest number, as when its template has come back.
func (h *History) MakeNewest(ctx context.Context, sorted []*Revision, revision *Revision) error {
	if revision == sorted[len(sorted)-1] {
		return nil
	}
	patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q},"revision":%d}`, revision.ResourceVersion, nextNumber(sorted))
	if err := h.patch(ctx, revision, []byte(patch)); err != nil {
		return fmt.Errorf("renumbering ControllerRevision %s: %w", revision.Name, err)
	}
	return nil
}

func (h *History) patch(ctx context.Context, revision *Revision, patch []byte) error {
	client := h.client.ControllerRevisions(revision.Namespace)
	_, err := client.Patch(ctx, revision.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

// ReadData returns a revision's data, which the cache lacks.
func (h *History) ReadData(ctx context.Context, revision *Revision) ([]byte, error) {
	live, err := h.client.ControllerRevisions(revision.Namespace).Get(ctx, revision.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && live.UID != revision.UID {
		return nil, failure.ErrStale
	} else if err != nil {
		return nil, fmt.Errorf("reading ControllerRevision %s: %w", revision.Name, err)
	}
	return live.Data.Raw, nil
}

// ReadTemplate returns the pod template of a revision.
func (h *History) ReadTemplate(ctx context.Context, revision *Revision) (podtemplate.Template, error) {
	data, err := h.ReadData(ctx, revision)
	if err != nil {
		return podtemplate.Template{}, err
	}
	template, err := TemplateOf(data)
	if err != nil {
		return template, fmt.Errorf("ControllerRevision %s: %w", revision.Name, err)
	}
	return template, nil
}

// Delete deletes revisions by UID.
func (h *History) Delete(ctx context.Context, revisions []*Revision) error {
	for _, revision := range revisions {
		options := metav1.NewPreconditionDeleteOptions(string(revision.UID))
		if err := h.client.ControllerRevisions(revision.Namespace).Delete(ctx, revision.Name, *options); err == nil {
			klog.FromContext(ctx).Info("Deleted a ControllerRevision", "revision", revision.Name)
		} else if !failure.Gone(err, revision.Name) {
			return fmt.Errorf("deleting ControllerRevision %s: %w", revision.Name, err)
		}
	}
	return nil
}
