package replicaset

import (
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Shortfall is how many pods the controller would create or, if negative, delete.
func Shortfall(set *workloadcache.ReplicaSet, pods []*podcache.Pod) int { return shortfall(set, pods) }

// IsBackOff reports whether the reason of a ReplicaFailure is the controller's own delay, and no refusal.
func IsBackOff(reason string) bool { return reason == errPodsLost.reason }
