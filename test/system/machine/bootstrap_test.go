//go:build system

package machine

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const joinToken = "abcdef.0123456789abcdef"

// rebootstrapKubelet takes the credentials of the machine's one kubelet away, and has it ask for new ones
// with joinToken, as a joining machine's does.
func (m *machine) rebootstrapKubelet() {
	m.t.Helper()
	m.run(`systemctl stop kubelet
		rm /etc/kubernetes/kubelet.conf /var/lib/kubelet/pki/kubelet-client*
		kubectl delete csr --all
		export KUBECONFIG=/etc/kubernetes/bootstrap-kubelet.conf
		kubectl config set-cluster a --server https://192.0.2.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt
		kubectl config set-credentials a --token ` + joinToken + `
		kubectl config set-context a --cluster a --user a
		kubectl config use-context a
		sed -i "s|ARGS=\"|&--bootstrap-kubeconfig=$KUBECONFIG |" /var/lib/kubelet/kubeadm-flags.env
		systemctl start kubelet`)
}

func TestAKubeletBootstrapsAndRotates(t *testing.T) {
	t.Parallel()
	const controllers = " --controllers=csrsigning,csrapproving,bootstrapsigner,tokencleaner"
	m := boot(t)
	// A kubelet renews after 70 to 90% of a lifetime that includes five minutes of backdating: here, within 80 seconds.
	m.run(`tar -xf dist/kubectl-reeve-linux-$ARCH.tar.gz -C /usr/bin kubectl-reeve
		kubectl reeve manifests --from-stock` + controllers + ` | kubectl apply --server-side -f -
		kubectl reeve manifests --from-stock --static-pod` + controllers + ` -- --cluster-signing-duration=2m >reeve-controller-manager.yaml
		sed -i 's/--controllers=.*/--controllers=*,-csrsigning,-csrapproving/' /etc/kubernetes/manifests/kube-controller-manager.yaml`)
	m.follow(manual.Read(t, root, "switching.md"), "Signing keys")
	m.follow(manual.Read(t, root, "switching.md"), "Install the static pod")
	m.awaitState("certificatesigningrequest-signing-controller", "running")

	m.run("kubeadm token create " + joinToken)
	m.rebootstrapKubelet()
	m.await(`kubectl get csr --sort-by .metadata.creationTimestamp --no-headers | awk '{print $4, $6}' | sort -u`,
		"system:bootstrap:abcdef Approved,Issued\nsystem:node:cp-1 Approved,Issued")
	m.want(
		`kubectl get csr -o jsonpath='{.items[*].metadata.managedFields[?(@.subresource)].manager}' | xargs -n 1 | sort -u`,
		"reeve-controller-manager",
	)
	m.await(`ls /var/lib/kubelet/pki/kubelet-client-2* | awk 'END {print (NR > 1)}'`, "1")
	m.await(
		"kubectl --kubeconfig /etc/kubernetes/kubelet.conf auth whoami -o jsonpath={.status.userInfo.username}",
		"system:node:cp-1",
	)
	m.want(
		`kubectl -n kube-public get configmap cluster-info -o jsonpath={.data.jws-kubeconfig-abcdef} | grep -c '\.\.'`,
		"1",
	)
}
