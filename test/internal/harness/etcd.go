package harness

import (
	"fmt"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// ConnectToEtcd returns a client that lasts until the test ends.
func (e *Env) ConnectToEtcd(tb testing.TB) *clientv3.Client {
	tb.Helper()
	etcd := Try(clientv3.New(clientv3.Config{Endpoints: []string{e.EtcdURL()}, Logger: zap.NewNop()})).Must(tb)
	tb.Cleanup(func() { _ = etcd.Close() })
	return etcd
}

// AddPodCertificateRequest writes to etcd, since the API server lets nobody choose an object's age.
func (s Space) AddPodCertificateRequest(name string, age time.Duration) {
	s.T.Helper()
	request := fmt.Sprintf(`{"apiVersion": "certificates.k8s.io/v1", "kind": "PodCertificateRequest", "metadata": {"namespace": %q, "name": %q, "uid": %q, "creationTimestamp": %q}}`,
		s.Name, name, uuid.NewUUID(), time.Now().Add(-age).Format(time.RFC3339))
	Try(s.ConnectToEtcd(s.T).Put(s.T.Context(), "/registry/podcertificaterequests/"+s.Name+"/"+name, request)).Must(s.T)
}
