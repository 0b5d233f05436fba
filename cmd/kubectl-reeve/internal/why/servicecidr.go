package why

import (
	"cmp"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/servicecidrs"
)

func (q *inquiry) serviceCIDR(cidr *networkingv1.ServiceCIDR) (Verdict, error) {
	if !meta.IsStatusConditionTrue(cidr.Status.Conditions, networkingv1.ServiceCIDRConditionReady) {
		return because(
				"NotReady",
				"servicecidr %s is not marked ready",
				cidr.Name,
			).from(q.blame(serviceCIDRController)).
				stuck(),
			nil
	}
	return because("Ready", "servicecidr %s is ready", cidr.Name).fine(), nil
}

// rangeHolders names the Services whose addresses lie in a deleted range, and in no other.
func (q *inquiry) rangeHolders(obj metav1.Object) []Cause {
	all, rangesErr := serviceCIDRs.in(q, "")
	addresses, addressesErr := ipAddresses.matching(q, "", servicecidrs.Allocated)
	if err := cmp.Or(rangesErr, addressesErr); err != nil {
		return []Cause{unseen("its addresses", err)}
	}
	for _, cidr := range named(all, obj.GetName()) {
		var holders []string
		for _, address := range addresses {
			if ref := address.Spec.ParentRef; ref != nil && servicecidrs.Holds(address.Name, cidr, all) {
				holders = append(holders, cache.NewObjectName(ref.Namespace, ref.Name).String())
			}
		}
		if len(holders) > 0 {
			namespace, name, _ := strings.Cut(holders[0], "/")
			return []Cause{
				because(
					"InUse",
					"these Services have an address in it, and in no other range: %s",
					text.Few(holders),
				).about(holders...).
					try("%s delete %s  # and make it anew, with another address", kubectlIn(namespace), text.Word("service/"+name)),
			}
		}
	}
	return nil
}
