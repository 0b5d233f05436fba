package clusterwide

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// newRangeHistory deletes ranges that Services use and other ranges may cover, and then frees some.
// No address lies in two terminating ranges, which only stock takes as cover for each other.
func newRangeHistory(random *rand.Rand) [][]step {
	var setUp, deletions, reliefs, services, ranges []step
	for block := range 8 {
		name, ipv6 := fmt.Sprint("ServiceCIDR/$NS-", block), random.IntN(3) == 0
		address := func(host int) netip.Addr {
			if ipv6 {
				return netip.MustParseAddr(fmt.Sprintf("fd00:10:98::%x", block<<9|host))
			}
			return netip.MustParseAddr(fmt.Sprintf("10.98.%d.%d", block*2, host))
		}
		addRange := func(suffix string, first, hostBits int) step {
			ranges = append(ranges, unless(apierrors.IsNotFound, remove(name+suffix)))
			prefix := netip.PrefixFrom(address(first), address(first).BitLen()-hostBits)
			return create(name+suffix, fmt.Sprintf("spec: {cidrs: ['%s']}", prefix))
		}
		setUp, deletions = append(setUp, addRange("", 0, 8)), append(deletions, remove(name))
		if cover := random.IntN(5); cover < 4 { // equal, wider, or one half
			setUp = append(setUp, addRange("-cover", []int{0, 0, 0, 128}[cover], []int{8, 9, 7, 7}[cover]))
		}
		var own []step
		for _, i := range random.Perm(4)[:random.IntN(4)] {
			service := fmt.Sprint("Service/s", block, "-", i)
			setUp = append(setUp, retried(create(service,
				fmt.Sprintf("spec: {ports: [{port: 80}], clusterIP: '%s'}", address([]int{1, 127, 128, 254}[i])))))
			own = append(own, unless(apierrors.IsNotFound, remove(service)))
		}
		if services = append(services, own...); random.IntN(3) == 0 {
			reliefs = append(reliefs, addRange("-late", 0, 8))
		} else {
			reliefs = append(reliefs, own[min(len(own), random.IntN(2)):]...)
		}
	}

	// A round ends by deleting an unused range. When that has gone, all others have had their 10 seconds.
	rounds := [][]step{deletions, reliefs, slices.Concat(services, ranges)}
	for i := range rounds {
		witness := fmt.Sprint("ServiceCIDR/$NS-witness-", i)
		setUp = append(setUp, create(witness, fmt.Sprintf("spec: {cidrs: [10.99.%d.0/24]}", i)))
		rounds[i] = append(rounds[i], remove(witness))
	}
	return slices.Insert(rounds, 0, setUp)
}

// retried is for a step that the API server refuses until it has noticed an earlier one.
func retried(s step) step {
	return step{Description: s.Description, Apply: func(ctx context.Context, on side) error {
		return cluster.Await(ctx, harness.Timeout, func(ctx context.Context) error { return s.Apply(ctx, on) })
	}}
}

func observeRanges(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.NetworkingV1().ServiceCIDRs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, cidr := range list.Items {
		if !strings.HasPrefix(cidr.Name, on.Namespace) {
			continue
		}
		conditions, terminating := cidr.Status.Conditions, cidr.DeletionTimestamp != nil
		if len(conditions) == 0 || terminating && conditions[0].Status == metav1.ConditionTrue {
			return nil, fmt.Errorf("%s has no answer", cidr.Name)
		}
		conditions[0].LastTransitionTime = metav1.Time{}
		all[cidr.Name] = fmt.Sprint(cidr.Finalizers, asJSON(conditions))
	}
	return all, nil
}
