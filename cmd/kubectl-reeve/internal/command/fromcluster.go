package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

const (
	// fromMirrorPods is the value of a bare --from-stock.
	fromMirrorPods = "true"
	// installationTimeout is short, since manifests also works with no cluster.
	installationTimeout = 10 * time.Second
)

// followInstallation fills in what the command line leaves out from the roles that are
// installed. Both ways to bind them use the same names, so the wrong one would take rights away.
func (p *plugin) followInstallation(ctx context.Context, o *manifestOptions) (notes []string, _ error) {
	chooseControllers := !o.controllersGiven && !o.deployment
	if !chooseControllers && o.serviceAccountsGiven {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, installationTimeout)
	defer cancel()
	var installed install.Installation
	c, err := p.connect()
	if err == nil {
		installed, err = install.Installed(ctx, c.RbacV1())
	}
	switch {
	case errors.Is(err, errNoCluster):
		return nil, nil
	case err != nil && o.staticPod: // it has no roles, and may be needed while the API server is down
		return []string{"The installed roles cannot be read, so this is for a first installation: " + kube.Describe(err)}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the installed roles, which these would replace: %s. To do without them, give --controllers and --%s=true or false",
			kube.Describe(err), stockflags.ServiceAccounts)
	}
	var followed []string
	if chooseControllers && len(installed.Set) > 0 {
		o.Set, o.Controllers = installed.Set, leastNaming(installed.Set)
		followed = append(followed, "--controllers="+strings.Join(o.Controllers, ","))
	}
	if !o.serviceAccountsGiven && installed.ServiceAccounts {
		o.ServiceAccounts = true
		followed = append(followed, "--"+stockflags.ServiceAccounts)
	}
	if followed == nil {
		return nil, nil
	}
	return []string{"As in the roles that are installed: " + strings.Join(followed, " ")}, nil
}

// leastNaming returns a --controllers for a set. It leaves to '*' what it can, since a named controller that waits is a fault.
func leastNaming(set controllers.Set) []string {
	defaults, _ := controllers.Choose([]string{"*"})
	if len(defaults.Where(func(row controllers.Row) bool { return !set.Has(row.Name) })) > 0 {
		return strings.Split(set.Flag(), ",")
	}
	if len(set) == len(defaults) {
		return []string{"*"}
	}
	return append([]string{"*"}, strings.Split(set.InStock().Flag(), ",")...)
}

// readStock reads stock's flags from its mirror pods or from a file, and what Reeve has taken over from the cluster.
func (p *plugin) readStock(ctx context.Context, stdin io.Reader, source string) (stock install.Stock, err error) {
	if stock.Pasted = source != fromMirrorPods; stock.Pasted {
		command, err := stockflags.ReadCommandLine(stdin, source)
		if err != nil {
			return stock, fmt.Errorf("--from-stock=%s: %w", source, err)
		}
		stock.Pods = []managers.StockPod{{Pod: stockpod.Pod{Command: command}}}
	}
	c, err := p.connect()
	if stock.Pasted && errors.Is(err, errNoCluster) {
		return stock, nil
	} else if err != nil {
		return stock, err
	}
	if stock.Reeves, err = managers.Reeves(ctx, c, metav1.NamespaceSystem); err != nil {
		return stock, err
	}
	if stock.Pasted {
		stock.Pods[0].Served, err = managers.ReadServed(ctx, c)
	} else {
		stock.Pods, err = managers.StockPods(ctx, c)
	}
	return stock, err
}

// followStockAccounts carries --use-service-account-credentials over, unless that would take a running daemon's rights.
func (o *manifestOptions) followStockAccounts(stock install.Stock) (notes []string) {
	const flag = stockflags.ServiceAccounts
	if o.serviceAccountsGiven || o.ServiceAccounts || !(stockpod.Evidence{Pods: managers.Bare(stock.Pods)}).HasSwitch(flag) {
		return nil
	}
	if slices.ContainsFunc(stock.Reeves, func(r managers.Reeve) bool { return !r.Stale && r.Settings[flag] == "false" }) {
		return []string{"--" + flag + " is not carried over, since the Reeve that runs would lose its rights. To have it, give it here, and restart each replica with it."}
	}
	o.ServiceAccounts = true
	return nil
}

// switchSteps says what to give each program, and in which order.
func (o *manifestOptions) switchSteps(stock install.Stock) (steps []string) {
	if !o.staticPod && !o.deployment {
		var words []string
		for _, flag := range o.Flags() {
			words = append(words, text.Word(flag))
		}
		steps = append(steps, "Start Reeve with: "+strings.Join(words, " "))
	}
	for _, pod := range stock.Pods {
		when, who := "Once Reeve runs", stockpod.Program+" on node "+pod.Node
		if stock.Pasted {
			when, who = "Before Reeve starts", "every "+stockpod.Program
		}
		if len(o.Set.Where(pod.Runs)) == 0 {
			steps = append(steps, fmt.Sprintf("No change is needed to %s: --controllers=%s", who, pod.Without(o.Set)))
		} else {
			steps = append(steps, fmt.Sprintf("%s, give %s: --controllers=%s", when, who, pod.Without(o.Set)+pod.KeyAdvice(o.Set)))
		}
	}
	return steps
}
