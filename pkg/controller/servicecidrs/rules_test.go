package servicecidrs

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestHolds(t *testing.T) {
	newRange := func(cidrs string, deleted bool) *serviceCIDR {
		r := &serviceCIDR{}
		if r.Spec.CIDRs = strings.Fields(cidrs); deleted {
			r.DeletionTimestamp = &metav1.Time{}
		}
		return r
	}
	deleted := newRange("10.0.1.0/24 fd00::/120", true)
	for name, test := range map[string]struct {
		address string
		other   *serviceCIDR
		want    bool
	}{
		"inside":                       {"10.0.1.1", deleted, true},
		"outside":                      {"10.0.2.1", deleted, false},
		"the first":                    {"10.0.1.0", deleted, false},
		"the last":                     {"10.0.1.255", deleted, false},
		"the first in IPv6":            {"fd00::", deleted, false},
		"the last in IPv6":             {"fd00::ff", deleted, true},
		"no address":                   {"oops", deleted, false},
		"covered":                      {"10.0.1.1", newRange("10.0.0.0/16", false), false},
		"covered by one that goes too": {"10.0.1.1", newRange("10.0.0.0/16", true), true},
		"the last of the other":        {"10.0.1.127", newRange("10.0.1.0/25", false), true},
	} {
		if Holds(test.address, deleted, []*serviceCIDR{deleted, test.other}) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
