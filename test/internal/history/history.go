// Package history reads every change of a cluster from etcd. Unlike the API
// server's watches, etcd's has all resources in one order, and outlasts a restart.
package history

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const registry = "/registry/"

// Change is one write that etcd has stored.
type Change struct {
	// Object is typed, or Unstructured for a custom resource. After a delete it is the last version.
	Object  runtime.Object
	Deleted bool
}

// History is a watch of etcd.
type History struct {
	etcd *clientv3.Client
	// judged is the revision of the last change that was passed on or left out.
	judged atomic.Int64
}

// Follow calls judge, in order, for each change since the cluster began whose key is
// wanted. A key looks like "pods/default/web". An error from judge fails the test.
func Follow(t *testing.T, c *cluster.Cluster, wanted func(key string) bool, judge func(Change) error) *History {
	t.Helper()
	reconnectSoon := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{BaseDelay: time.Second / 4, MaxDelay: time.Second / 4}, MinConnectTimeout: 5 * time.Second,
	})
	config := clientv3.Config{Endpoints: []string{c.EtcdURL()}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{reconnectSoon}}
	h := &History{etcd: harness.Try(clientv3.New(config)).Must(t)}
	// It outlasts the test's context, for clean-ups that catch up.
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	var reading sync.WaitGroup
	t.Cleanup(func() { stop(); _ = h.etcd.Close(); reading.Wait() })
	reading.Go(func() {
		for batch := range h.etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(1), clientv3.WithPrevKV()) {
			for _, event := range batch.Events {
				if key, ok := strings.CutPrefix(string(event.Kv.Key), registry); ok && wanted(key) {
					if err := passOn(event, judge); err != nil {
						t.Errorf("At revision %d, %s: %v", event.Kv.ModRevision, key, err)
					}
				}
				h.judged.Store(event.Kv.ModRevision)
			}
		}
		if ctx.Err() == nil {
			t.Error("The watch of etcd has ended before the test")
		}
	})
	return h
}

func passOn(event *clientv3.Event, judge func(Change) error) error {
	deleted, value := event.Type == clientv3.EventTypeDelete, event.Kv.Value
	if deleted {
		value = event.PrevKv.Value
	}
	obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if runtime.IsNotRegisteredError(err) {
		obj, err = runtime.Decode(unstructured.UnstructuredJSONScheme, value)
	}
	if err == nil {
		obj, err = asServed(obj)
	}
	if err != nil {
		return err
	}
	return judge(Change{Object: obj, Deleted: deleted})
}

// CatchUp returns once all that etcd has stored so far is judged.
func (h *History) CatchUp(ctx context.Context) error {
	now, err := h.etcd.Get(ctx, registry)
	if err != nil {
		return err
	}
	return cluster.Await(ctx, harness.Timeout, func(context.Context) error {
		if judged := h.judged.Load(); judged < now.Header.Revision {
			return fmt.Errorf("the history is at revision %d of %d", judged, now.Header.Revision)
		}
		return nil
	})
}

// Compact has etcd drop all that is judged.
func (h *History) Compact(ctx context.Context) error {
	_, err := h.etcd.Compact(ctx, h.judged.Load(), clientv3.WithCompactPhysical())
	return err
}
