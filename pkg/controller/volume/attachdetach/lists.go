package attachdetach

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// listEdit adds a volume to a Node's volumesAttached, or removes it.
type listEdit struct {
	name volumes.Name
	add  bool
	// allowed is asked about the version of the Node that the write is conditional on.
	allowed func(nodeState) bool
}

// applyTo returns the list with the edit, or false if the edit is not allowed or changes nothing.
func (e listEdit) applyTo(node *corev1.Node, list []corev1.AttachedVolume) ([]corev1.AttachedVolume, bool) {
	if state := stateOf(node, e.name); state.listed == e.add || !e.allowed(state) {
		return list, false
	}
	name := corev1.UniqueVolumeName(e.name)
	if e.add {
		return append(list, corev1.AttachedVolume{Name: name}), true
	}
	return slices.DeleteFunc(list, func(entry corev1.AttachedVolume) bool { return entry.Name == name }), true
}

// listWriter has one write under way for each Node. The edits that arrive meanwhile go out together in the next,
// instead of conflicting with each other.
type listWriter struct {
	client corev1client.NodeInterface

	mu    sync.Mutex
	lines map[types.UID]*line
}

// line is the workers that edit one Node.
type line struct {
	// turn is full while a worker writes.
	turn chan struct{}

	// The writer's lock guards these.
	workers int
	pending []*request
	newest  *corev1.Node
}

type request struct {
	listEdit
	// The line's turn guards these. version is the answer's.
	handled, sent bool
	version       string
	err           error
}

func newListWriter(client corev1client.NodeInterface) *listWriter {
	return &listWriter{client: client, lines: map[types.UID]*line{}}
}

// write returns nil once the edit is stored.
func (w *listWriter) write(ctx context.Context, node *corev1.Node, edit listEdit) error {
	own := &request{listEdit: edit, err: failure.ErrStale}
	l := w.join(node, own)
	defer w.leave(node.UID, l)
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if !own.handled {
		w.flush(ctx, l)
		return own.err
	}
	if own.err == nil || failure.MayHaveLanded(own.err) {
		worker.NoteSharedWrite(ctx, corev1.Resource("nodes"), own.version)
	}
	if own.err != nil {
		return failure.ErrStale // the worker that has sent it reports the error
	}
	return nil
}

func (w *listWriter) join(node *corev1.Node, r *request) *line {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.lines[node.UID]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1), newest: node}
		w.lines[node.UID] = l
	}
	l.workers, l.pending = l.workers+1, append(l.pending, r)
	l.note(node)
	return l
}

func (l *line) note(node *corev1.Node) {
	if order, err := resourceversion.CompareResourceVersion(node.ResourceVersion, l.newest.ResourceVersion); err != nil ||
		order > 0 {
		l.newest = node
	}
}

func (w *listWriter) leave(node types.UID, l *line) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l.workers--; l.workers == 0 {
		delete(w.lines, node)
	}
}

func (w *listWriter) flush(ctx context.Context, l *line) {
	w.mu.Lock()
	node, batch := l.newest, l.pending
	l.pending = nil
	w.mu.Unlock()

	list := slices.Clone(node.Status.VolumesAttached)
	for _, r := range batch {
		r.handled = true
		list, r.sent = r.applyTo(node, list)
	}
	if batch = slices.DeleteFunc(batch, func(r *request) bool { return !r.sent }); len(batch) == 0 {
		return
	}
	written, err := w.patch(ctx, node, list)
	for _, r := range batch {
		if r.err = err; err == nil {
			r.version = written.ResourceVersion
		}
	}
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		l.note(written)
	}
}

func (w *listWriter) patch(ctx context.Context, node *corev1.Node, list []corev1.AttachedVolume) (*corev1.Node, error) {
	with := func(list []corev1.AttachedVolume) *corev1.Node {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: node.ResourceVersion},
			Status:     corev1.NodeStatus{VolumesAttached: list},
		}
	}
	patch, err := resource.MergePatch(with(node.Status.VolumesAttached), with(list))
	if err != nil {
		return nil, err
	}
	written, err := w.client.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return written, failure.StaleIfGone(err, node.Name)
}
