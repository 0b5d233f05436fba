package resourceclaim

import "github.com/reeve-k8s/reeve/staging/podcache"

// NeedsDevices reports whether a pod keeps the claims that are reserved for it.
func NeedsDevices(pod *podcache.Pod) bool { return !done(pod) }
