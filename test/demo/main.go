// Command demo starts a throw-away cluster with Reeve in it, and tours the
// product. With -sandbox it leaves the cluster to the user instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

var nodes = []string{"node-1", "node-2", "node-3"}

func main() {
	sandbox := flag.Bool("sandbox", false, "Leave the cluster up until Ctrl-C, instead of touring it.")
	flag.Parse()
	if err := run(*sandbox); err != nil {
		fmt.Fprintln(os.Stderr, "\nFAILED:", err)
		os.Exit(1)
	}
}

func run(sandbox bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // or `make demo | head` would skip the clean-up

	fmt.Println("Starting etcd and the API server on loopback.")
	c, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		err = errors.Join(err, c.Stop())
		fmt.Println("\nThe cluster is stopped and its files are removed.")
	}()
	midoNet := startMidoNet()
	defer midoNet.Close()
	cloud := fakeaws.Start()
	defer cloud.Close()
	if err := populate(ctx, c); err != nil {
		return err
	}
	t := &tour{cluster: c, midoNet: midoNet, cloud: cloud}
	if sandbox {
		reeve, err := t.startWithAddOns(ctx)
		if err != nil {
			return err
		}
		return host(ctx, c, reeve, cloud.URL())
	}
	if err = t.run(ctx); err != nil && t.reeve != nil {
		return fmt.Errorf("%w\n\nThe end of Reeve's log:\n%s", err, t.reeve.Tail(20))
	}
	return err
}

// populate starts the nodes, and builds Reeve.
func populate(ctx context.Context, c *cluster.Cluster) error {
	fmt.Printf("Starting %d simulated nodes, and building Reeve.\n", len(nodes))
	if err := c.SimulateNodesThatPull(
		ctx,
		func(image string) bool { return image != missingImage },
		nodes...); err != nil {
		return err
	}
	if err := addressNodes(ctx, c); err != nil {
		return err
	}
	for _, program := range []string{"./cmd/reeve-controller-manager", "./cmd/kubectl-reeve"} {
		if _, err := cluster.Build(ctx, c.Dir, program); err != nil {
			return err
		}
	}
	crds, err := c.ReeveCRDs()
	if err != nil {
		return err
	}
	// All now: the API server's check of owner references can take 30 s to learn a later kind.
	return c.InstallCRDs(ctx, crds+"\n---\n"+objects.GameServer.CRD())
}

// exports points the user's shell at the sandbox. Without its AWS, a shadow of node repair would call the real one.
func exports(c *cluster.Cluster, cloudURL string) string {
	return fmt.Sprintf(`export KUBECONFIG=%q PATH=%q:%q:"$PATH" %s`,
		c.Kubeconfig, c.Programs, c.Dir, strings.Join(fakeaws.Variables(cloudURL), " "))
}

func host(ctx context.Context, c *cluster.Cluster, reeve *cluster.Reeve, cloudURL string) error {
	fmt.Printf(`
The sandbox is up. Its pods report ready, but run no container, and its MidoNet and its AWS are models. In another terminal:

  %s
  kubectl apply -f docs/examples/budget.yaml -f docs/examples/plant.yaml
  kubectl get poddisruptionbudgets,plants,translations
  kubectl reeve status
  kubectl reeve why pdb/web
  kubectl --server %s get --raw /controllers
  tail -f %q

Ctrl-C stops it and removes all of it.
`, exports(c, cloudURL), reeve.URL, reeve.LogFile)
	select {
	case <-ctx.Done():
		return nil
	case <-reeve.Exited():
		return fmt.Errorf("the daemon has exited:\n%s", reeve.Tail(20))
	}
}
