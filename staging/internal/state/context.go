package state

import (
	"context"

	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/status"
)

type recordKey struct{}

// NewContext returns a context through which the worker loop finds r.
func NewContext(ctx context.Context, r *Record) context.Context {
	return context.WithValue(ctx, recordKey{}, r)
}

// FromContext returns the record of the controller that ctx was made for. A
// controller that runs outside a manager, as in a unit test, gets a record
// that nobody reads.
func FromContext(ctx context.Context) *Record {
	if r, ok := ctx.Value(recordKey{}).(*Record); ok {
		return r
	}
	return NewRecord(klog.FromContext(ctx), "unmanaged", status.Running, "")
}
