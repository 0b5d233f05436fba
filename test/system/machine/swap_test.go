//go:build system

package machine

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const (
	managerPod = "kubectl -n kube-system get pod kube-controller-manager-cp-1 -o jsonpath="
	// leader prints the program that holds stock's Lease.
	leader = `kubectl reeve status | awk '$1 == "cp-1" && $3 == "leader" {print $2}'`
	pods   = "kubectl get pods -l app=web -o jsonpath='{.items[*].metadata.uid} {.items[*].status.containerStatuses[*].restartCount}'"
	ready  = "kubectl get deployment web -o jsonpath={.status.readyReplicas}"
)

// The manifest, the keys and the kubeconfig are kubeadm's own, and only the image changes.
func TestSwap(t *testing.T) {
	t.Parallel()
	m := boot(t)
	page := manual.Read(t, root, "swap.md")
	m.run("testdata/pod-network.sh")
	m.run("kubectl create deployment web --image localhost/pause:local --replicas 2")
	m.await(ready, "2")
	before := m.run(pods)

	m.follow(page, "Before you begin")
	m.follow(page, "1. Try it")
	m.follow(page, "2. Swap the image")
	m.await(leader, "Reeve")
	m.follow(page, "3. Check")
	m.want(managerPod+"'{.status.containerStatuses[0].ready} {.status.containerStatuses[0].restartCount}'", "true 0")
	m.want(pods, before)
	m.want(`stat --dereference --format=%u "/proc/$(pgrep --full '^kube-controller-manager ')"`, "0")
	m.want(`test -x "/proc/$(pgrep --full '^kube-controller-manager ')/root/go-runner"`, "")
	m.run("kubectl scale deployment web --replicas 3")
	m.await(ready, "3")

	// A machine that joins finds the cluster by a token, and has a certificate signed.
	m.run("kubeadm token create abcdef.0123456789abcdef")
	m.await("kubectl -n kube-public get configmap cluster-info -o yaml | grep -c '^  jws-kubeconfig-abcdef'", "1")
	m.run(`cd "$(mktemp -d)"
		kubeadm join phase preflight 192.0.2.1:6443 --token abcdef.0123456789abcdef --discovery-token-unsafe-skip-ca-verification --ignore-preflight-errors all
		openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -subj /O=system:nodes/CN=system:node:new -out request
		kubectl --kubeconfig /dev/null --server https://192.0.2.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt --token abcdef.0123456789abcdef \
		  create --validate=false -f - <<<"{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: new}, spec: {request: $(base64 -w0 request),
		  signerName: kubernetes.io/kube-apiserver-client-kubelet, usages: [digital signature, client auth]}}"`)
	m.await("kubectl get csr new -o jsonpath={.status.certificate} | base64 -d | openssl verify -CAfile /etc/kubernetes/pki/ca.crt", "stdin: OK")

	// The patch gives the same image when kubeadm writes the manifest anew.
	image := m.run(managerPod + "{.spec.containers[0].image}")
	m.follow(page, "4. Keep it through upgrades")
	m.want(`kubectl -n kube-system get configmap kubeadm-config -o jsonpath={.data.ClusterConfiguration} > /tmp/cluster.yaml
		KUBEADM_INIT_DRYRUN_DIR=/tmp/dry kubeadm init phase control-plane controller-manager --config /tmp/cluster.yaml --patches /etc/kubernetes/patches --dry-run |
		  sed -n 's/^\s*image: //p'`, image)

	before = m.run(pods)
	m.follow(page, "Roll back")
	m.await(managerPod+"{.spec.containers[0].image} | cut -d : -f 1", "localhost/kube-controller-manager")
	m.run("kubectl create job once --image localhost/pause:local")
	m.await("kubectl get job once -o jsonpath={.status.ready}", "1")
	m.want(pods, before)
	m.want("kubectl get -A clusterroles,clusterrolebindings,roles,leases --show-labels | sed -n /reeve/p", "")
}
