package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
)

var (
	// stockFlags add to kubeadm's command line.
	stockFlags = slices.Concat(cluster.PodRanges, []string{cluster.KubeadmControllers})
	addOnsFlag = "--controllers=" + strings.Join(cluster.AddOns, ",")
)

// swap has stock start an application, and Reeve take its place.
func (t *tour) swap(ctx context.Context) {
	const pods = "get pods -l app=old -o custom-columns=NAME:.metadata.name,UID:.metadata.uid,VERSION:.metadata.resourceVersion"
	flags := slices.Concat(stockFlags, cluster.ShortLease)
	var stock, reeve *cluster.Reeve
	var before string

	t.say("kube-controller-manager runs, with kubeadm's command line.")
	t.step("kube-controller-manager FLAGS &", func() (_ string, err error) {
		stock, err = t.cluster.StartManager(ctx, nil, t.cluster.Stock(), flags...)
		return "", err
	})
	t.kubectl(ctx, "create deployment old --image=old --replicas=2")
	t.await(ctx, "get deployment old -o jsonpath={.status.availableReplicas}", "2")
	t.step("kubectl "+pods, func() (_ string, err error) {
		before, err = t.cluster.Kubectl(ctx, "", strings.Fields(pods)...)
		return before, err
	})

	t.say("Reeve says whether it could take over.")
	t.step("echo FLAGS | reeve-controller-manager try --shadow-for=0 -", func() (string, error) {
		kubeadm, _, err := t.cluster.KubeadmFlags(ctx)
		try := exec.CommandContext(ctx, t.daemon(), "try", "--shadow-for=0", "-")
		try.Stdin = strings.NewReader(strings.Join(append(kubeadm, flags...), " "))
		out, tryErr := try.CombinedOutput()
		return string(out), errors.Join(err, tryErr)
	})

	t.say("Only the program changes. Nothing has been applied, and no pod is touched.")
	t.step("kill %1; ln -s reeve-controller-manager kube-controller-manager; ./kube-controller-manager FLAGS &", func() (string, error) {
		err := stock.Signal(syscall.SIGTERM)
		if err == nil {
			reeve, err = startInPlace(ctx, t.cluster, nil, cluster.Builtin, flags)
		}
		return "", err
	})
	t.step("kubectl "+pods, func() (string, error) {
		after, err := t.cluster.Kubectl(ctx, "", strings.Fields(pods)...)
		if err == nil && after != before {
			err = errors.New("the pods have changed")
		}
		return after, err
	})
	t.kubectl(ctx, "delete deployment old --cascade=foreground")

	t.say("The add-ons run in the same process, once they have their roles and are named.")
	t.step("kubectl reeve manifests --in-place "+addOnsFlag+" | kubectl apply --server-side -f -", func() (_ string, err error) {
		if err := errors.Join(reeve.Signal(syscall.SIGTERM), reeve.Wait(ctx)); err != nil {
			return "", err
		}
		t.reeve, err = t.startWithAddOns(ctx)
		return "", err
	})
}

func (t *tour) daemon() string { return filepath.Join(t.cluster.Dir, "reeve-controller-manager") }

func (t *tour) startWithAddOns(ctx context.Context) (*cluster.Reeve, error) {
	plugin := exec.CommandContext(ctx, filepath.Join(t.cluster.Dir, "kubectl-reeve"), "manifests", "--in-place", addOnsFlag)
	plugin.Stderr = os.Stderr
	manifests, err := plugin.Output()
	if err != nil {
		return nil, fmt.Errorf("printing the add-ons' roles: %w", err)
	}
	if _, err := t.cluster.Kubectl(ctx, string(manifests), "apply", "--server-side", "-f", "-"); err != nil {
		return nil, err
	}
	return startInPlace(ctx, t.cluster, fakeaws.Variables(t.cloud.URL()), slices.Concat(cluster.AddOns, cluster.Builtin),
		slices.Concat(stockFlags, []string{addOnsFlag, "--midonet-api-url=" + t.midoNet.URL}))
}

// startInPlace returns once some controllers run.
func startInPlace(ctx context.Context, c *cluster.Cluster, variables, controllers, flags []string) (*cluster.Reeve, error) {
	program, err := c.InPlace(filepath.Join(c.Dir, "reeve-controller-manager"))
	if err != nil {
		return nil, err
	}
	reeve, err := c.StartManager(ctx, variables, program, flags...)
	if err != nil {
		return nil, err
	}
	return reeve, reeve.Await(ctx, "Reeve leads", func(ctx context.Context) error {
		statuses, err := reeve.Controllers(ctx)
		for _, status := range statuses {
			if slices.Contains(controllers, status.Name) && status.State != "running" && status.State != "disabled" {
				return fmt.Errorf("%s is %s: %s", status.Name, status.State, status.Reason)
			}
		}
		return err
	})
}
