//go:build system

package machine

import (
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const (
	managerPod = "kubectl -n kube-system get pod kube-controller-manager-cp-1 -o jsonpath="
	// leader prints the program that holds stock's Lease.
	leader        = `kubectl reeve status | awk '$1 == "cp-1" && $3 == "leader" {print $2}'`
	managerHealth = managerPod + "'{.status.containerStatuses[0].ready} {.status.containerStatuses[0].restartCount}'"
	managerImage  = managerPod + "{.spec.containers[0].image} | cut -d : -f 1"
	stockImage    = "localhost/kube-controller-manager"
	pods          = "kubectl get pods -l app=web -o jsonpath='{.items[*].metadata.uid} {.items[*].status.containerStatuses[*].restartCount}'"
	ready         = "kubectl get deployment web -o jsonpath={.status.readyReplicas}"
)

// kubeadm makes a cluster with Reeve from the start. Stock's image is not on the machine, so it cannot have helped.
func TestANewClusterNeverRunsStock(t *testing.T) {
	t.Parallel()
	m := powerOn(t)
	page := manual.Read(t, root, "swap.md")
	m.run("ctr --namespace k8s.io images remove $(ctr --namespace k8s.io images list --quiet | grep " + stockImage + ")")
	m.follow(page, "Before you begin")
	m.follow(page, "4. Keep it through upgrades")
	m.addPatchesToKubeadmFile(page)
	m.run("testdata/kubeadm-init.sh")
	m.await(leader, "Reeve")
	m.await(managerHealth, "true 0")

	// The token is of use for discovery only once the bootstrap signer has signed cluster-info with it.
	m.run("kubeadm token create " + joinToken)
	m.want(
		`hash=$(openssl x509 -pubkey -noout -in /etc/kubernetes/pki/ca.crt | openssl pkey -pubin -outform der | sha256sum | cut -c -64)
		kubeadm join phase preflight 192.0.2.1:6443 --token `+joinToken+` --discovery-token-ca-cert-hash "sha256:$hash" \
		  --ignore-preflight-errors all --v 1 >/tmp/join 2>&1 || cat /tmp/join >&2
		grep -c 'signature and contents are valid and TLS certificate validates against pinned roots' /tmp/join`,
		"1",
	)
	m.rebootstrapKubelet()
	m.await(
		`kubectl get csr --no-headers | awk '$4 ~ /bootstrap/ {print $4, $6}' | sort -u`,
		"system:bootstrap:abcdef Approved,Issued",
	)
	m.await(
		"kubectl --kubeconfig /etc/kubernetes/kubelet.conf auth whoami -o jsonpath={.status.userInfo.username}",
		"system:node:cp-1",
	)

	m.write("/tmp/workloads.yaml", workloads)
	m.run("kubectl apply -f /tmp/workloads.yaml")
	m.await("kubectl get job batch -o jsonpath='{.status.completedIndexes} {.status.failedIndexes}'", "0,2 1")
	m.await("kubectl get daemonset agent -o jsonpath={.status.numberAvailable}", "1")
	m.want(leader, "Reeve")
}

// addPatchesToKubeadmFile puts the page's fragment in the InitConfiguration, which the file begins with.
func (m *machine) addPatchesToKubeadmFile(page *manual.Page) {
	m.t.Helper()
	m.write("/tmp/fragment", page.YAML("4. Keep it through upgrades"))
	m.run("sed -i '/^kind: InitConfiguration$/r /tmp/fragment' /root/kubeadm.yaml")
}

// The manifest, the keys and the kubeconfig are kubeadm's own, and only the image changes.
func TestSwap(t *testing.T) {
	t.Parallel()
	m := boot(t)
	page := manual.Read(t, root, "swap.md")
	m.run("testdata/pod-network.sh")
	m.run("kubectl create deployment web --image localhost/pause:local --replicas 2")
	m.await(ready, "2")
	before := m.run(pods)

	// The plugin is not installed yet. An interactive shell goes on after an error.
	const files = "cat /etc/kubernetes/manifests/kube-controller-manager.yaml; find /etc/kubernetes -path '*/patches/*'"
	untouched := m.run(files)
	m.want(
		"set +eu +o pipefail\n"+page.Commands("2. Swap the image")+page.Commands("4. Keep it through upgrades")+files,
		untouched,
	)

	// root has no kubeconfig of its own on a new machine.
	m.run("export HOME=$(mktemp -d)\n" + page.Commands("Before you begin") + page.Commands("1. Try it"))
	m.follow(page, "2. Swap the image")
	m.await(leader, "Reeve")
	m.await("exec >&2; "+page.Commands("3. Check"), "")
	m.await(managerHealth, "true 0")
	m.want(pods, before)
	m.want(`stat --dereference --format=%u "/proc/$(pgrep --full '^kube-controller-manager ')"`, "0")
	m.want(`test -x "/proc/$(pgrep --full '^kube-controller-manager ')/root/go-runner"`, "")
	m.run("kubectl scale deployment web --replicas 3")
	m.await(ready, "3")

	// The patch gives the same image when kubeadm writes the manifest anew.
	image := m.run(managerPod + "{.spec.containers[0].image}")
	m.follow(page, "4. Keep it through upgrades")
	m.addPatchesToKubeadmFile(page)
	m.want(`mkdir /tmp/dry
		KUBEADM_INIT_DRYRUN_DIR=/tmp/dry kubeadm init phase control-plane controller-manager --config /root/kubeadm.yaml --dry-run >&2
		find /tmp/dry -name kube-controller-manager.yaml -exec sed -n 's/^\s*image: //p' {} +`, image)

	before = m.run(pods)
	m.follow(page, "Roll back")
	m.await(managerImage, stockImage)
	m.run("kubectl create job once --image localhost/pause:local")
	m.await("kubectl get job once -o jsonpath={.status.ready}", "1")
	m.want(pods, before)
	m.want("kubectl get -A clusterroles,clusterrolebindings,roles,leases --show-labels | sed -n /reeve/p", "")

	putControllersBack(m, page)
}

// putControllersBack swaps a stock that had let a controller go. No upgrade or rollback may then bring that list back.
func putControllersBack(m *machine, page *manual.Page) {
	m.t.Helper()
	const whole = "--controllers=*,bootstrapsigner,tokencleaner"
	switchThroughKubeadm(m, manual.Read(m.t, root, "switching.md"))
	m.follow(page, "2. Swap the image")
	m.follow(page, "4. Keep it through upgrades")
	m.await(leader, "Reeve")

	m.write("/tmp/editor", `#!/bin/sh
		sed -i 's/,-disruption-controller//' "$1"`)
	m.follow(page, "Put the controllers back", "KUBE_EDITOR=/tmp/editor")
	m.want(stockFlags, whole)
	m.want("grep -rl -e -disruption-controller /etc/kubernetes --include '*.yaml' --exclude-dir tmp || true", "")
	m.run("kubectl create pdb web --selector app=web --min-available 2")
	m.await(budget, "3 1")
	if image := m.run(managerImage); !strings.Contains(image, "reeve") {
		m.t.Errorf("After kubeadm's upgrade, the image is %s", image)
	}

	m.follow(page, "Without the copy")
	m.await(managerImage, stockImage)
	m.want(stockFlags, whole)
}
