package pvcprotection

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Holders returns those of a namespace's pods that keep a claim from being removed.
func Holders(claim *corev1.PersistentVolumeClaim, pods []*podcache.Pod) (holders []*podcache.Pod) {
	for _, pod := range pods {
		if pod.Storage != nil && holds(pod, claim) {
			holders = append(holders, pod)
		}
	}
	return holders
}
