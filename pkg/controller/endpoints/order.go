package endpoints

import (
	"bytes"
	"crypto/md5" //nolint:gosec // it only decides an order
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/dump"
)

// orderAsStock sorts ports and subsets as the manager of Kubernetes 1.34 does.
// Handed any other order, it would rewrite the object. That of 1.37 accepts all.
func orderAsStock(subsets []corev1.EndpointSubset) {
	for i := range subsets {
		sortByDigest(subsets[i].Ports)
	}
	sortByDigest(subsets)
}

func sortByDigest[T any](items []T) {
	if len(items) < 2 {
		return // the usual case, and a digest of many addresses is slow
	}
	type digested struct {
		item   T
		digest [md5.Size]byte
	}
	all := make([]digested, len(items))
	for i, item := range items {
		all[i] = digested{item, md5.Sum([]byte(dump.ForHash(item)))} //nolint:gosec // as above
	}
	slices.SortFunc(all, func(a, b digested) int { return bytes.Compare(a.digest[:], b.digest[:]) })
	for i := range all {
		items[i] = all[i].item
	}
}
