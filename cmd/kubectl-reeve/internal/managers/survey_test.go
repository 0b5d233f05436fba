package managers

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

func TestRunner(t *testing.T) {
	reeve := func(state status.State, stale bool) []Reeve {
		return []Reeve{
			{
				Lease: "l",
				Stale: stale,
				Report: status.Report{
					Controllers: []status.Controller{{Name: controllers.Disruption, State: state, Reason: "because"}},
				},
			},
		}
	}
	pods := func(flags ...string) (pods []stockpod.Pod) {
		for i, flag := range flags {
			pods = append(pods, stockpod.Pod{Node: fmt.Sprint("cp-", i+1), Command: []string{"--controllers=" + flag}})
		}
		return pods
	}
	type stock = stockpod.Evidence
	const letGo = "*,-disruption"
	for want, test := range map[string]struct {
		Survey
		attended bool
	}{
		"neither Reeve nor":            {Survey{}, false},
		"Reeve runs":                   {Survey{Reeves: reeve(status.Running, false)}, true},
		"is failing: because":          {Survey{Reeves: reeve(status.Failing, false)}, true},
		"is waiting: because":          {Survey{Reeves: reeve(status.Waiting, false)}, false},
		"no replica holds Lease l":     {Survey{Reeves: reeve(status.Running, true)}, false},
		"kube-controller-manager runs": {Survey{Reeves: reeve(status.Waiting, false), Stock: stock{Pods: pods("*")}}, true},
		"has let go, and Reeve has it": {Survey{Stock: stock{Pods: pods(letGo), Holder: "cp-1_a"}}, false},
		"has yet to on node cp-2":      {Survey{Stock: stock{Pods: pods(letGo, "*"), Holder: "cp-1_a"}}, false},
		"Lease has expired":            {Survey{Stock: stock{Pods: pods("*"), Expired: true}}, false},
		"cannot be seen":               {Survey{Stock: stock{Holder: "a"}}, true},
		"an earlier leader":            {Survey{Reeves: []Reeve{{Report: status.Report{Dropped: []string{controllers.Disruption}}}}, Stock: stock{Holder: "a"}}, false},
	} {
		if have, attended := test.Runner(
			controllers.Named(controllers.Disruption),
		); !strings.Contains(have, want) ||
			attended != test.attended {
			t.Errorf("want %q, %t; have %q, %t", want, test.attended, have, attended)
		}
	}
}

func TestRunnerDoesNotTakeReevesMirrorPodForStock(t *testing.T) {
	row := controllers.Named(controllers.Disruption)
	for want, c := range map[string]status.Controller{
		"is waiting: because": {Name: row.Name, State: status.Waiting, Reason: "because"},
		"is syncing":          {Name: row.Name, State: status.Syncing},
		"is failing: because": {Name: row.Name, State: status.Failing, Reason: "because", Blocked: true},
		"has that turned off": {Name: controllers.Deployment, State: status.Running},
	} {
		s := Survey{
			Reeves: []Reeve{
				{Lease: "kube-system/" + stockpod.LeaseName, Report: status.Report{Controllers: []status.Controller{c}}},
			},
			Stock: stockpod.Evidence{Pods: []stockpod.Pod{{Node: "cp-1"}}, Holder: "cp-1_a"},
		}
		if have, attended := s.Runner(row); !strings.Contains(have, want) || attended {
			t.Errorf("want %q and nobody at work; have %q, %t", want, have, attended)
		}
	}
}

func TestAMirrorPodThatNamesOnlyAddOnsRunsStocksSet(t *testing.T) {
	for list, want := range map[string]bool{"plant-controller,midonet": true, "plant-controller,job": false, "": false} {
		mirror := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--controllers=" + list}}}}}
		if have := newStockPod(mirror, Served{}).Command.Runs([]string{controllers.Deployment}); have != want {
			t.Errorf("With %q, that it runs Deployments is %t", list, have)
		}
	}
}

func TestUnheldLease(t *testing.T) {
	reeve := func(state status.State, stale bool) []Reeve {
		report := status.Report{Controllers: []status.Controller{{Name: controllers.Disruption, State: state}}}
		return []Reeve{{Lease: "ours", Stale: stale, Report: report}}
	}
	const stocks = "kube-system/kube-controller-manager"
	expired := stockpod.Evidence{Expired: true}
	for name, test := range map[string]struct {
		Survey
		want string
	}{
		"there is no Lease":           {Survey{}, ""},
		"stock is dead":               {Survey{Stock: expired}, stocks},
		"Reeve is dead":               {Survey{Reeves: reeve(status.Running, true)}, "ours"},
		"Reeve had outlived stock":    {Survey{Reeves: reeve(status.Running, true), Stock: expired}, "ours"},
		"Reeve waits for dead stock":  {Survey{Reeves: reeve(status.Waiting, false), Stock: expired}, stocks},
		"Reeve waits for other cause": {Survey{Reeves: reeve(status.Waiting, false)}, ""},
	} {
		if have := test.UnheldLease(controllers.Named(controllers.Disruption)); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}
