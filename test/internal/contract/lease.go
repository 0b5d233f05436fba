package contract

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// shareLease passes stock's own Lease between stock and Reeve, $HANDOVERS times. Both have the same command line
// and only the bootstrap roles. Each leader ends in the middle of a step, by SIGTERM and by SIGKILL in turn.
func (s *suite) shareLease(t *testing.T, scenarios []Scenario) {
	t.Helper()
	s.oracle.admitStock(t)
	handovers := harness.Try(strconv.Atoi(cmp.Or(os.Getenv("HANDOVERS"), "2"))).Must(t)
	flags := slices.Concat(stockFlags(scenarios), cluster.ShortLease)
	start := func(turn int) *cluster.Reeve {
		if turn%2 == 0 {
			return s.env.StartStockManager(t, flags...)
		}
		reeve := s.env.StartInPlace(t, flags...)
		reeve.AwaitAll(t, "standby", "")
		return reeve.Reeve
	}

	p := s.newPlay(t, scenarios)
	p.begin(0)
	leader := start(0)
	p.await()
	var finished []*run
	for turn := 1; turn <= handovers; turn++ {
		holder, successor := s.awaitHolder(t, ""), start(turn)
		if !p.begin(0) {
			p.settle()
			finished = append(finished, p.runs...)
			p = s.newPlay(t, scenarios)
			p.begin(0)
		}
		harness.Must(t, leader.Signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[(turn-1)/2%2]))
		<-leader.Exited()
		leader = successor
		s.awaitHolder(t, holder)
		p.await()
		s.wantLeftAlone(t, finished)
	}
	p.advance(0)
}

// awaitHolder returns who holds stock's Lease, once that is another than previous.
func (s *suite) awaitHolder(t *testing.T, previous string) (holder string) {
	t.Helper()
	harness.Eventually(t, func(ctx context.Context) error {
		lease, err := s.env.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, stockpod.LeaseName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if holder = *lease.Spec.HolderIdentity; holder == "" || holder == previous {
			return errors.New("no successor holds the Lease")
		}
		return nil
	})
	return holder
}
