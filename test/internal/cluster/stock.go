package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StockHasLetGo tells Reeve that stock runs none of its controllers, where stock has no mirror pod.
var StockHasLetGo = "--stock-controllers=*,-" + strings.Join(slices.Concat(Builtin, Gated, Keyed), ",-")

// PodRanges are the flags with which either manager gives Nodes their ranges.
var PodRanges = []string{"--allocate-node-cidrs", "--cluster-cidr=10.244.0.0/16"}

// KeyFlags are the flags with which either manager signs certificates and tokens that the API server accepts.
func (c *Cluster) KeyFlags() []string {
	return []string{
		"--cluster-signing-cert-file=" + c.CAFile(), "--cluster-signing-key-file=" + c.CAKeyFile(),
		"--service-account-private-key-file=" + c.AccountKeyFile(),
	}
}

// StartStock starts the real kube-controller-manager, as the administrator.
func (c *Cluster) StartStock(flags ...string) (*Process, error) {
	return c.StartProcess(c.Stock(), append([]string{
		"--kubeconfig=" + c.Kubeconfig,
		"--secure-port=0",
		"--root-ca-file=" + c.CAFile(),
		"--service-account-private-key-file=" + c.path(accountKeyFile),
		// It would create its default folder on the host.
		"--flex-volume-plugin-dir=" + c.path("volume-plugins"),
	}, flags...)...)
}

// StockMirrorPod returns the pod that a kubeadm node shows for a stock manager with these flags.
func StockMirrorPod(node string, flags ...string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   metav1.NamespaceSystem,
			Name:        "kube-controller-manager-" + node,
			Labels:      map[string]string{"component": "kube-controller-manager", "tier": "control-plane"},
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "simulated"},
		},
		Spec: corev1.PodSpec{
			NodeName: node,
			Containers: []corev1.Container{{
				Name: "kube-controller-manager", Image: "kube-controller-manager",
				Command: append([]string{"kube-controller-manager"}, flags...),
			}},
		},
	}
}
