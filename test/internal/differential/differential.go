// Package differential plays seeded random histories to two clusters, one run
// by Reeve and one by the real kube-controller-manager, and compares them.
package differential

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// Side is one of the two clusters, and the namespace that a history has there.
type Side struct {
	*cluster.Cluster
	Namespace string
}

// Step is one change. It must have the same effect on both sides, so it draws
// its randomness before it is applied.
type Step struct {
	Description string
	Apply       func(ctx context.Context, side Side) error
}

// Scenario is what one family of controllers is tested with. S is the state that is compared.
type Scenario[S any] struct {
	// History returns rounds of steps. The sides are compared after each round.
	History func(random *rand.Rand) [][]Step
	// Nudge, if set, makes stock compute afresh, where it would miss a change. Reeve gets no such help.
	Nudge func(ctx context.Context, stock Side) error
	// Observe returns a side's state without the intended differences, or an
	// error while its controllers have yet to answer.
	Observe func(ctx context.Context, side Side) (S, error)

	// Histories is how many are played unless $HISTORIES says. It defaults to 8.
	Histories uint64
	// Alone plays them one after another, for controllers that act on the cluster as a whole.
	Alone bool
	// Patience is added to the time that the sides get to agree.
	Patience time.Duration
}

// Run plays $HISTORIES histories side by side, with seeds from $SEED on.
func (s Scenario[S]) Run(t *testing.T, reeve, stock *cluster.Cluster) {
	t.Helper()
	first, count := harness.Setting(t, "SEED", 1), harness.Setting(t, "HISTORIES", cmp.Or(s.Histories, 8))
	for seed := first; seed < first+count; seed++ {
		replay := fmt.Sprintf("make test TESTS=./test/integration/... TEST_FLAGS='-run %s' SEED=%d HISTORIES=1", t.Name(), seed)
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			if !s.Alone {
				t.Parallel()
			}
			if played, err := s.play(t.Context(), seed, reeve, stock); err != nil {
				t.Fatalf("%s\n\n%v\n\nReplay it with: %s", strings.Join(played, "\n"), err, replay)
			}
		})
	}
}

func (s Scenario[S]) play(ctx context.Context, seed uint64, reeveCluster, stockCluster *cluster.Cluster) (played []string, err error) {
	namespace, err := reeveCluster.Client.CoreV1().Namespaces().Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: fmt.Sprintf("seed-%d-", seed)}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	twin := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name}}
	if _, err := stockCluster.Client.CoreV1().Namespaces().Create(ctx, twin, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	reeve, stock := Side{reeveCluster, namespace.Name}, Side{stockCluster, namespace.Name}

	for _, round := range s.History(rand.New(rand.NewPCG(seed, 0))) {
		for _, step := range round {
			played = append(played, step.Description)
			for _, side := range []Side{reeve, stock} {
				if err := step.Apply(ctx, side); err != nil {
					return played, err
				}
			}
		}
		played = append(played, "-- compare")
		if err := cluster.Await(ctx, harness.Timeout+s.Patience, func(ctx context.Context) error { return s.compare(ctx, reeve, stock) }); err != nil {
			return played, err
		}
	}
	return played, nil
}

func (s Scenario[S]) compare(ctx context.Context, reeve, stock Side) error {
	if s.Nudge != nil {
		if err := s.Nudge(ctx, stock); err != nil {
			return err
		}
	}
	var want S
	if err := cluster.Await(ctx, harness.Timeout+s.Patience, func(ctx context.Context) (err error) {
		want, err = s.Observe(ctx, stock)
		return err
	}); err != nil {
		return fmt.Errorf("stock: %w", err)
	}
	have, err := s.Observe(ctx, reeve)
	if err != nil {
		return fmt.Errorf("reeve: %w", err)
	}
	if diff := gocmp.Diff(want, have); diff != "" {
		return fmt.Errorf("the sides differ (-stock +reeve):\n%s", diff)
	}
	return nil
}
