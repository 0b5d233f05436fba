package chaos

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// startOracle feeds it from etcd, whose one watch has every change in order, and outlasts the API server.
func startOracle(t *testing.T, namespace string, machines *machines) *oracle {
	t.Helper()
	soon := grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: time.Second / 4, MaxDelay: time.Second / 4}, MinConnectTimeout: 5 * time.Second})
	etcd := harness.Try(clientv3.New(clientv3.Config{Endpoints: []string{env.EtcdURL()}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{soon}})).Must(t)
	o := &oracle{t: t, etcd: etcd, machines: machines, sets: map[types.UID]*set{}}
	var reading sync.WaitGroup
	t.Cleanup(func() { _ = etcd.Close(); reading.Wait() })
	reading.Go(func() {
		for batch := range etcd.Watch(t.Context(), "/registry/", clientv3.WithPrefix(), clientv3.WithRev(1), clientv3.WithPrevKV()) {
			for _, event := range batch.Events {
				o.read(event, namespace)
			}
		}
		if t.Context().Err() == nil {
			t.Error("The oracle has lost etcd's history")
		}
	})
	return o
}

func (o *oracle) read(event *clientv3.Event, namespace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.revision = event.Kv.ModRevision
	resource, rest, _ := strings.Cut(strings.TrimPrefix(string(event.Kv.Key), "/registry/"), "/")
	if resource != "minions" && (!strings.HasPrefix(rest, namespace+"/") || resource != "pods" && resource != "replicasets" && resource != "controllers") {
		return
	}
	deleted, value := event.Type == clientv3.EventTypeDelete, event.Kv.Value
	if deleted {
		value = event.PrevKv.Value
	}
	obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if err == nil {
		err = o.judge(obj, deleted)
	}
	if err != nil {
		o.t.Errorf("At revision %d, %s: %v", o.revision, event.Kv.Key, err)
	}
}

// compact drops all history that the oracle has read.
func (o *oracle) compact(ctx context.Context) error {
	o.mu.Lock()
	revision := o.revision
	o.mu.Unlock()
	_, err := o.etcd.Compact(ctx, revision, clientv3.WithCompactPhysical())
	return err
}
