package worker

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
)

// NoteSharedWrite is for a sync whose change has gone out in another key's request. The key's next sync waits for that
// write as for its own. The resource version is the answer's, or empty if there was none.
func NoteSharedWrite(ctx context.Context, resource schema.GroupResource, resourceVersion string) {
	gate.NoteWrite(ctx, resource, resourceVersion)
}
