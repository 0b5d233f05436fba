//go:build system

package machine

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const (
	getPod     = "kubectl -n kube-system get pod reeve-controller-manager-cp-1 -o jsonpath="
	daemonPID  = `"$(pgrep --full '^reeve-controller-manager ')"`
	health     = getPod + `'{.status.containerStatuses[0].ready} {.status.containerStatuses[0].restartCount}'`
	budget     = "kubectl get pdb web -o jsonpath='{.status.currentHealthy} {.status.disruptionsAllowed}'"
	manifest   = "/etc/kubernetes/manifests/reeve-controller-manager.yaml"
	stockFlags = "grep -o -e '--controllers=.*' /etc/kubernetes/manifests/kube-controller-manager.yaml"
)

// The whole life of a static pod, in the words of the manual.
func TestStaticPod(t *testing.T) {
	t.Parallel()
	m := boot(t)
	page := manual.Read(t, root, "switching.md", "As a static pod")
	life := manual.Read(t, root, "switching.md", "Switching with kubeadm", "Uninstalling")
	m.run("testdata/pod-network.sh")

	m.follow(page, "Install the static pod")
	m.await(health, "true 0")
	m.want(`grep -E '^(Uid|CapBnd|NoNewPrivs|Seccomp):' /proc/`+daemonPID+`/status | xargs`,
		"Uid: 65532 65532 65532 65532 CapBnd: 0000000000000000 NoNewPrivs: 1 Seccomp: 2")
	m.want(`findmnt --task `+daemonPID+` --noheadings --output VFS-OPTIONS / | cut -d , -f 1`, "ro")
	m.want(`grep -c 'BEGIN CERTIFICATE' /proc/`+daemonPID+`/root/etc/ssl/certs/ca-certificates.crt | awk '{print ($1 > 50)}'`, "1")
	m.awaitState("disruption-controller", "waiting")

	switchThroughKubeadm(m, life)
	m.awaitState("disruption-controller", "running")
	m.run("kubectl create deployment web --image localhost/pause:local --replicas 3; kubectl create pdb web --selector app=web --min-available 2")
	m.await(budget, "3 1")

	// Reeve is the only one left to keep the budget, so it is right again only if Reeve is back.
	m.run("kill -KILL " + daemonPID + "; kubectl scale deployment web --replicas 4")
	checkControlPlaneFragment(m, life)
	m.await(health, "true 1")

	const (
		inFile   = `date +%s -d "$(openssl x509 -noout -enddate -in /etc/kubernetes/reeve/client.crt | cut -d = -f 2)"`
		exported = askDaemon + `/metrics | awk '/^reeve_credential_expiration_timestamp_seconds.credential="client"/ {printf "%.0f", $2}'`
	)
	before := m.run(inFile)
	m.await(exported, before)
	m.want("systemctl is-enabled reeve-credentials.timer; systemctl is-active reeve-credentials.timer", "enabled\nactive")
	m.follow(page, "Renew the certificate")
	if after := m.run(inFile); after == before {
		t.Errorf("The certificate still expires at %s", after)
	} else {
		m.await(exported, after)
	}
	m.await(budget, "4 2")
	m.want(health, "true 1")

	// The pod of an earlier release has another tag.
	const image = getPod + `'{.spec.containers[0].image} {.status.containerStatuses[0].ready}'`
	released := m.run(image)
	m.run("cp build/manifests/static-pod/reeve-controller-manager.yaml " + manifest)
	m.await(getPod+"{.spec.containers[0].image}", "reeve-controller-manager:local")
	m.follow(page, "Upgrade the static pod")
	m.await(image, released)

	uninstall(m, page, life)
	page.WantFollowed()
	life.WantFollowed()
}

// switchThroughKubeadm puts the page's fragment in kubeadm's configuration, and has kubeadm write the manifests from that.
func switchThroughKubeadm(m *machine, life *manual.Page) {
	m.t.Helper()
	const heading = "Switching with kubeadm"
	// The editor adds it to the key that is there, at the ConfigMap's indentation.
	key, _, _ := strings.Cut(life.YAML(heading), "\n")
	m.write("/tmp/fragment", life.YAML(heading))
	m.write("/tmp/editor", `#!/bin/sh
		sed '1d; s/^/    /' /tmp/fragment | sed -i '/^    `+key+`$/r /dev/stdin' "$1"`)
	m.follow(life, heading, "KUBE_EDITOR=/tmp/editor")
	m.follow(life, "On each machine")
	m.want(stockFlags, "--controllers=*,bootstrapsigner,tokencleaner,-disruption-controller")
}

// checkControlPlaneFragment has Cluster API's real schema judge the page's KubeadmControlPlane.
func checkControlPlaneFragment(m *machine, life *manual.Page) {
	m.t.Helper()
	const plane = "Switching with a KubeadmControlPlane"
	var object struct {
		Spec struct {
			KubeadmConfigSpec struct{ PostKubeadmCommands []string }
		}
	}
	harness.Must(m.t, yaml.Unmarshal([]byte(life.YAML(plane)), &object))
	m.write("/tmp/plane.yaml", "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nmetadata: {name: a}\n"+life.YAML(plane)+
		"  version: v1.34.3\n  machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: Template, name: a}}}")
	crd := harness.Try(os.ReadFile(os.Getenv("REEVE_CLUSTER_API") + "/controlplane/kubeadm/config/crd/bases/controlplane.cluster.x-k8s.io_kubeadmcontrolplanes.yaml")).Must(m.t)
	m.write("/tmp/crd.yaml", string(crd))
	m.run("kubectl create -f /tmp/crd.yaml")
	m.await("kubectl create --dry-run=server --validate=strict -o name -f /tmp/plane.yaml", "kubeadmcontrolplane.controlplane.cluster.x-k8s.io/a")
	for word := range strings.FieldsSeq(strings.Join(object.Spec.KubeadmConfigSpec.PostKubeadmCommands, " ")) {
		if file, ours := strings.CutPrefix(word, "/opt/reeve/"); ours {
			m.run("ls " + strings.ReplaceAll(file, "amd64", "$ARCH"))
		}
	}
}

func uninstall(m *machine, page, life *manual.Page) {
	m.t.Helper()
	m.run("kubectl apply --server-side -f build/manifests/crds/reeve.dev_noderepairpolicies.yaml -f build/manifests/crds/reeve.dev_noderepairs.yaml")
	m.keepAPlant(1)
	const application = `kubectl get deployment/shop service/shop ingress/shop -o jsonpath='{.items[*].metadata.uid}'`
	m.await(application+" | wc -w", "3")
	uids := m.run(application)

	m.run("tar -xf dist/kubectl-reeve-linux-$ARCH.tar.gz -C /usr/bin kubectl-reeve")
	doctor := life.Commands("1. See what is left")
	if out, err := m.try(m.t.Context(), doctor); err == nil || !strings.Contains(out, "disruption-controller") {
		m.t.Errorf("Before the budgets were handed back, the doctor gave %v:\n%s", err, out)
	}
	m.follow(life, "2. Let repairs end") // TestMonitoringThenUninstalling does this with a repair under way
	m.follow(life, "3. Keep the applications")

	m.write("/tmp/editor", `#!/bin/sh
		sed -i 's/,-disruption-controller//' "$1"`)
	m.follow(life, "Switching with kubeadm", "KUBE_EDITOR=/tmp/editor")
	m.follow(life, "On each machine")
	m.awaitState("disruption-controller", "waiting")
	m.await("exec >&2; "+doctor, "")

	m.follow(page, "Remove the static pod")
	m.follow(life, "6. Remove its rights")
	m.want("kubectl get -A crds,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,leases,pods,pdb,flowschemas -o name | sed -n /reeve/p", "")

	// Stock has the budgets again, and its garbage collector has spared the application.
	m.run("kubectl scale deployment web --replicas 2")
	m.await(budget, "2 0")
	m.want(application, uids)
	m.want(`kubectl get deployment/shop service/shop ingress/shop -o jsonpath='{.items[*].metadata.ownerReferences}'`, "")
}
