package benchmark

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	whyNamespace = "shop"
	whyNodes     = 100
	whyRounds    = 5
	whyTarget    = 2 * time.Second
	sweepTarget  = 5 * time.Second
)

// BenchmarkWhy times the whole process, on 10,000 pods in one namespace. It is the worst
// case: each pod of a Node has a budget of its own, and no controller runs, so all refuse.
func BenchmarkWhy(b *testing.B) {
	c := harness.StartCluster(b)
	program := harness.Try(cluster.Build(b.Context(), c.Dir, "./cmd/kubectl-reeve")).Must(b)
	harness.Try(c.Kubectl(b.Context(), "", "create", "namespace", whyNamespace)).Must(b)
	harness.Try(c.Kubectl(b.Context(), "", "-n", whyNamespace, "create", "service", "clusterip", "app-0", "--tcp=80")).
		Must(b)
	inParallel(b, whyNodes, func(ctx context.Context, i int) error {
		return objects.RegisterMachine(ctx, c.Client, nodeName(i), "", "workers")
	})
	inParallel(b, apps, func(ctx context.Context, i int) error { return createSpreadApp(ctx, c, i) })

	b.ReportMetric(0, "ns/op")
	timeRun := func(label, argument, want string, target time.Duration) {
		var slowest, cpu time.Duration
		for range whyRounds {
			cmd, began := exec.CommandContext(
				b.Context(),
				program,
				"why",
				"--kubeconfig="+c.Kubeconfig,
				"-n",
				whyNamespace,
				argument,
			), time.Now()
			out, err := cmd.CombinedOutput()
			if slowest = max(slowest, time.Since(began)); !strings.Contains(string(out), want) {
				b.Fatalf("why %s did not say %q: %v\n%s", argument, want, err, out)
			}
			cpu = max(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
		b.ReportMetric(slowest.Seconds(), label+"-s")
		b.Logf("why %s took %s, and %s of its own CPU", argument, slowest, cpu)
		if slowest > target {
			b.Errorf("why %s took %s, which is more than %s", argument, slowest, target)
		}
	}
	timeWhy := func(kind, name, want string) { timeRun(kind, kind+"/"+name, want, whyTarget) }
	timeRun("sweep-n", "--namespace="+whyNamespace, "It holds up 1000 objects", sweepTarget)
	timeRun("sweep-A", "--all-namespaces", "It holds up 1000 objects", sweepTarget)
	timeWhy("node", "node-0", "and 95 more")
	timeWhy("pdb", "app-0", "should allow 2 evictions")
	timeWhy("deployment", "app-0", "is not rolled out")
	timeWhy("service", "app-0", "has no ready endpoint")
	timeWhy("pod", "app-0-0", "is ready")
	// Now every pod is stuck too.
	inParallel(b, whyNodes, func(ctx context.Context, i int) error {
		return objects.SetNodeCondition(ctx, c.Client, nodeName(i), corev1.NodeReady, corev1.ConditionUnknown, time.Now())
	})
	timeRun("sweep-A-outage", "--all-namespaces", "It holds up 101 objects", sweepTarget)
	harness.Must(b, c.Client.CoreV1().Namespaces().Delete(b.Context(), whyNamespace, metav1.DeleteOptions{}))
	timeWhy("namespace", whyNamespace, "has been terminating")
}

// createSpreadApp makes an app whose pods have a production pod's bulk, each on another Node.
func createSpreadApp(ctx context.Context, c *cluster.Cluster, number int) error {
	name := appName(number)
	deployment, err := c.Client.AppsV1().
		Deployments(whyNamespace).
		Create(ctx, objects.Deployment(whyNamespace, name, podsPerApp), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	set := objects.ReplicaSet(whyNamespace, name, podsPerApp, objects.ControllerRef("apps/v1", "Deployment", deployment))
	set.Labels = set.Spec.Template.Labels
	if set, err = c.Client.AppsV1().ReplicaSets(whyNamespace).Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return err
	}
	for i := range podsPerApp {
		pod := objects.Pod(
			whyNamespace,
			fmt.Sprint(name, "-", i),
			objects.Labels{"app": name, "owner": name},
			objects.ControllerRef("apps/v1", "ReplicaSet", set),
		)
		pod.Spec = objects.RealisticPodSpec()
		pod.Spec.NodeName = nodeName((number*podsPerApp + i) % whyNodes)
		// Only budgets are to hold the drain.
		pod.Spec.Volumes[1].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/tmp"}}
		if err := objects.CreateReady(ctx, c.Client, pod); err != nil {
			return err
		}
	}
	_, err = c.Client.PolicyV1().
		PodDisruptionBudgets(whyNamespace).
		Create(ctx, objects.MaxUnavailable(whyNamespace, name, objects.Labels{"app": name}, "2"), metav1.CreateOptions{})
	return err
}
