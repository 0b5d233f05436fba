package podgroupprotection

import "github.com/reeve-k8s/reeve/staging/podcache"

// Finalizer is the one that this controller removes.
const Finalizer = finalizer

// Holders returns those of a namespace's pods that keep a group from being removed.
func Holders(group string, pods []*podcache.Pod) (holders []*podcache.Pod) {
	for _, pod := range pods {
		if name, needed := groupNeededBy(pod); needed && name.Name == group {
			holders = append(holders, pod)
		}
	}
	return holders
}
