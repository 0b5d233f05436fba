package kit

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestTheManualsExampleWorks(t *testing.T) {
	// With the race detector, it shares the daemon's compiled packages.
	program := harness.Try(cluster.Build(t.Context(), t.TempDir(), "./docs/examples/controller", "-race")).Must(t)
	process := harness.Try(env.StartProcess(program, "--kubeconfig="+env.Kubeconfig)).Must(t)
	defer process.Kill()
	name := env.Namespace(t)
	harness.Must(t, process.Await(t.Context(), "the namespace is labelled", func(ctx context.Context) error {
		namespace, err := env.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err == nil && namespace.Labels["team"] != "unassigned" {
			return fmt.Errorf("its labels are %v", namespace.Labels)
		}
		return err
	}))
}
