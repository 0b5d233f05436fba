//go:build system

package machine

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

// Reeve shadows stock, takes all its controllers over from beside it, and at last takes its place.
func TestFromShadowToSwap(t *testing.T) {
	t.Parallel()
	m := boot(t)
	beside, swap := manual.Read(t, root, "switching.md"), manual.Read(t, root, "swap.md")
	m.run("testdata/pod-network.sh")
	m.run("kubectl create deployment web --image localhost/pause:local --replicas 2")
	m.await(ready, "2")
	before := m.run(pods)
	m.follow(swap, "Before you begin")

	shadowAndCheck(m, beside)
	switchEveryController(m, beside)
	m.want(pods, before)
	m.run("kubectl scale deployment web --replicas 3")
	m.await(ready, "3")

	upgradeAndRollBack(m, beside)

	before = m.run(pods)
	moveIntoStocksPlace(m, beside, swap)
	m.want(pods, before)
}

func shadowAndCheck(m *machine, page *manual.Page) {
	m.t.Helper()
	const agreement = "No disagreement stands."
	// Only the time is cut.
	briefly := strings.NewReplacer("--shadow-for=30m", "--shadow-for=30s").Replace
	m.follow(page, "Get the read-only role", "READER=reader")
	m.run("kubeadm kubeconfig user --client-name reader >/tmp/reader.conf")
	m.wantText("export KUBECONFIG=/tmp/reader.conf\n"+briefly(page.Commands("Run a shadow")), agreement)
	m.wantText(
		briefly(page.Commands("Controllers that need more rights")),
		agreement,
		"\nserviceaccount-token-controller ",
	)
	m.wantText("set +e\n"+page.Commands("2. Check")+`echo "exit $?"`, "rights-missing", "stock-still-runs", "exit 1")
}

func switchEveryController(m *machine, page *manual.Page) {
	m.t.Helper()
	m.wantText(
		page.Commands("If stock has no mirror pods"),
		"'--stock-controllers=*,bootstrapsigner,tokencleaner,-disruption-controller'",
	)
	const advice = "give kube-controller-manager on node cp-1: --controllers="
	printed := m.wantText(page.Commands("3. Switch"), advice)
	m.follow(page, "Signing keys")
	m.follow(page, "Install the static pod")
	m.awaitState("deployment-controller", "waiting")

	list := regexp.MustCompile(advice + `(\S+\w)`).FindStringSubmatch(printed)[1]
	extraArgs := fmt.Sprintf(`[{name: controllers, value: %q}, {name: service-account-private-key-file, value: ""}]`, list)
	m.write("/tmp/editor", `#!/bin/sh
		sed -i '/^    controllerManager:$/a\      extraArgs: `+extraArgs+`' "$1"`)
	m.follow(page, "Switching with kubeadm", "KUBE_EDITOR=/tmp/editor")
	m.follow(page, "On each machine")
	m.awaitState("deployment-controller", "running")
	m.awaitState("serviceaccount-token-controller", "running")
	m.await("exec >&2; "+page.Commands("Check the result"), "")
}

func upgradeAndRollBack(m *machine, page *manual.Page) {
	m.t.Helper()
	// As if the new release had added this role.
	const role = " clusterrole reeve:plant-controller:edit"
	m.run("kubectl delete" + role)
	m.follow(page, "Versions and upgrades")
	m.run("kubectl get" + role)

	// The policy selects no Node. Its spec changes twice: it is paused, and resumed.
	m.run(
		`kubectl create -f - <<<'{"apiVersion": "reeve.dev/v1alpha1", "kind": "NodeRepairPolicy", "metadata": {"name": "idle"},
		"spec": {"nodeSelector": {"matchLabels": {"pool": "none"}}, "provider": {"clusterAPI": {"namespace": "a", "clusterName": "a"}}}}'`,
	)
	m.follow(page, "Rolling back")
	m.want(
		"kubectl get noderepairpolicy idle -o jsonpath='{.metadata.generation} {.spec.paused}' | grep -v true | cut -c 1",
		"3",
	)
	m.run("kubectl delete noderepairpolicy idle")
}

func moveIntoStocksPlace(m *machine, beside, swap *manual.Page) {
	m.t.Helper()
	m.follow(swap, "2. Swap the image")
	m.follow(swap, "4. Keep it through upgrades")
	m.follow(swap, "Add-ons")
	m.await(managerPod+"{.spec.containers[0].args[0]}", "--controllers=plant-controller")

	m.write("/tmp/editor", `#!/bin/sh
		sed -i '/^      extraArgs: .*name: controllers/d' "$1"`)
	m.follow(swap, "Put the controllers back", "KUBE_EDITOR=/tmp/editor")
	m.follow(beside, "Remove the static pod")
	m.follow(swap, "Remove the old daemon")

	// A Plant gets its pod only if both the add-on and stock's controllers run.
	m.keepAPlant(1)
	m.await("kubectl get deployment shop -o jsonpath={.status.readyReplicas}", "1")
	m.want(leader, "Reeve")
	m.await("exec >&2; "+swap.Commands("3. Check"), "")
}
