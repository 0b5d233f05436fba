package connection

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

const leaseGroup = "/apis/coordination.k8s.io/v1"

func TestOnlyWatchesOfHeartbeatsHaveTheSecondConnection(t *testing.T) {
	config := separate(t, serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.RemoteAddr) }))
	addressFor := func(path string) string {
		config := rest.CopyConfig(config)
		config.Host += path
		address, err := call(t.Context(), config, http.MethodGet, "")
		if err != nil {
			t.Fatal(err)
		}
		return address
	}
	work := addressFor("/api/v1/pods?watch=true")
	for path, second := range map[string]bool{
		leaseGroup + "/leases?watch=true":                            true,
		"/behind/a/proxy" + leaseGroup + "/leases?watch=true":        true,
		leaseGroup + "/namespaces/kube-node-lease/leases?watch=true": true,
		leaseGroup + "/namespaces/kube-node-lease/leases":            false,
		leaseGroup + "/namespaces/kube-node-lease/leases/node":       false,
		leaseGroup + "/namespaces/kube-system/leases?watch=true":     false,
	} {
		if have := addressFor(path) != work; have != second {
			t.Errorf("That %s has the second connection is %t", path, have)
		}
	}
}

func TestHeartbeatsGatherExceptAfterAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := &transport{work: slowServer(0), backlog: &Backlog{}, heartbeats: newHeartbeats()}
		list := func() {
			if resp, err := shared.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, leaseGroup+"/leases", nil)); err == nil {
				_ = resp.Body.Close()
			}
		}
		wantGather := func(when string, ready int, want time.Duration) {
			t.Helper()
			c, began := newConn(steadyConn{ready: ready}, shared.heartbeats), time.Now()
			if _, err := io.ReadFull(c, make([]byte, 2*ready)); err != nil || time.Since(began) != want {
				t.Errorf("%s, two reads took %s, not %s: %v", when, time.Since(began), want, err)
			}
		}
		list()
		wantGather("After a list", 1, 0)
		<-time.After(attentionSpan)
		wantGather("The first time after that", 1, 0)
		wantGather("At rest", 1, heartbeatGather)
		wantGather("With thousands of Nodes", gatheredBytes, longestGather)
		time.AfterFunc(time.Millisecond, list)
		wantGather("With a list in the middle", 1, time.Millisecond)
	})
}

// heldPace gathers until it is closed.
type heldPace chan struct{}

func (p heldPace) gatherTime() (time.Duration, <-chan struct{}) { return time.Hour, p }

func TestOnlyAGatheringSocketIgnoresSingleBytes(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	raw, _ := socket.(syscall.Conn).SyscallConn()
	lowWater := func() (bytes int) {
		_ = raw.Control(func(fd uintptr) { bytes, _ = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT) })
		return bytes
	}
	synctest.Test(t, func(t *testing.T) {
		held := make(heldPace)
		go newConn(socket, held).gather()
		synctest.Wait()
		during := lowWater()
		close(held)
		if synctest.Wait(); during != gatheredBytes || lowWater() != 1 {
			t.Errorf("The low-water mark is %d during a gather, and %d after it", during, lowWater())
		}
	})
}
