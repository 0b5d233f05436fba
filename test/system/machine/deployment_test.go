//go:build system

package machine

import (
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

func followDeployment(m *machine) {
	m.t.Helper()
	page := manual.Read(m.t, root, "switching.md", "As a Deployment")
	const (
		replicas = "kubectl -n kube-system get deployment reeve-controller-manager -o jsonpath={.status.readyReplicas}"
		holder   = "kubectl -n kube-system get lease reeve-controller-manager -o jsonpath={.spec.holderIdentity} | cut -d _ -f 1"
	)
	// The page must bring the roles itself. A tag in containerd stands in for the registry.
	m.run(`kubectl delete -k build/manifests/rbac/single-identity
		ctr --namespace k8s.io images import dist/reeve-image-linux-$ARCH.tar
		ctr --namespace k8s.io images tag "$(ctr --namespace k8s.io images list -q | grep reeve-controller-manager:local)" localhost/reeve:pushed`)
	const image = "IMAGE=localhost/reeve TAG=pushed"

	// No MidoNet listens there, but the converters need none.
	m.follow(page, "Before MidoNet's network exists", image, "API_HOST=192.0.2.1 API_PORT=6443 MIDONET_API=http://127.0.0.1:8181/midonet-api")
	m.want(`kubectl get node cp-1 -o jsonpath='{.status.conditions[?(@.type=="Ready")].status}'`, "False")
	m.await("kubectl get translation service.4.kubernetes -o name", "translation.midonet.org/service.4.kubernetes")
	m.follow(page, "Remove the Deployment")

	m.run("testdata/pod-network.sh")
	m.follow(page, "Install the Deployment", image)
	m.want(replicas, "2")
	m.keepAPlant(2)

	// Stock replaces the leader's pod, and the other replica goes on meanwhile.
	m.run("kubectl -n kube-system delete pod $(" + holder + ")")
	m.keepAPlant(3)
	m.await(replicas, "2")

	flag := m.run("kubectl -n kube-system get deployment reeve-controller-manager -o jsonpath={.spec.template.spec.containers[0].command[1]}")
	for _, controller := range []string{"deployment-controller", "replicaset-controller"} {
		m.want("{ timeout 20 dist/reeve-controller-manager-linux-$ARCH '"+flag+","+controller+"' 2>&1 || true; } | grep -c 'both on and off'", "1")
	}
	page.WantFollowed()
}
