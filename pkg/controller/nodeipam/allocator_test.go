package nodeipam

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func prefixes(list string) []netip.Prefix {
	return podCIDRs(&corev1.Node{Spec: corev1.NodeSpec{PodCIDRs: strings.Fields(list)}})
}

func cut(whole string, bits int) Range {
	return Range{whole: netip.MustParsePrefix(whole), blockBits: bits}
}

func ask(a *allocator, name, uid, held string) string {
	covers := a.ranges.cover(prefixes(held))
	o, err := a.offerTo(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(uid)}}, func(p netip.Prefix) bool { return slices.Contains(covers, p) })
	if err != nil {
		return "none"
	}
	return strings.Join(asStrings(o.blocks), "+")
}

func TestFillsTheRange(t *testing.T) {
	four := ranges{cut("10.0.0.0/22", 24)}
	for name, test := range map[string]struct {
		ranges               ranges
		reserved, held, want string
	}{
		"empty":                      {four, "", "", "10.0.0.0/24 10.0.1.0/24 10.0.2.0/24 10.0.3.0/24"},
		"Nodes with other sizes":     {four, "", "10.0.0.0/23 10.0.3.128/25", "10.0.2.0/24"},
		"Nodes outside":              {four, "", "10.1.0.0/24 fd00::/64 10.0.0.0/23", "10.0.2.0/24 10.0.3.0/24"},
		"a Node with leading zeros":  {four, "", "010.000.002.000/23", "10.0.0.0/24 10.0.1.0/24"},
		"Services within":            {four, "10.0.1.16/28", "10.0.2.0/24", "10.0.0.0/24 10.0.3.0/24"},
		"Services around":            {four, "10.0.0.0/8", "", ""},
		"one block":                  {ranges{cut("10.0.0.0/24", 24)}, "", "", "10.0.0.0/24"},
		"the end of all addresses":   {ranges{cut("255.255.255.254/31", 32)}, "", "", "255.255.255.254/32 255.255.255.255/32"},
		"a huge reservation":         {ranges{cut("0.0.0.0/0", 32)}, "0.0.0.0/1", "128.0.0.0/1", ""},
		"the smaller family decides": {ranges{cut("fd00::/56", 64), cut("10.0.0.0/23", 24)}, "", "", "fd00::/64+10.0.0.0/24 fd00:0:0:1::/64+10.0.1.0/24"},
		"across 64 bits":             {ranges{cut("fd00::/63", 65)}, "", "fd00::/65", "fd00::8000:0:0:0/65 fd00:0:0:1::/65 fd00:0:0:1:8000::/65"},
	} {
		a := newAllocator(test.ranges, prefixes(test.reserved))
		var have []string
		for i := range 8 {
			if blocks := ask(a, fmt.Sprint(i), "uid", test.held); blocks != "none" {
				have = append(have, blocks)
			}
		}
		if strings.Join(have, " ") != test.want || len(a.offered) != len(have)*len(test.ranges) {
			t.Errorf("%s: want %s, have %s, with %d blocks set aside", name, test.want, have, len(a.offered))
		}
	}
}

func TestOffersStandUntilSettled(t *testing.T) {
	a := newAllocator(ranges{cut("10.0.0.0/22", 24)}, nil)
	want := func(why, have, want string) {
		t.Helper()
		if have != want {
			t.Errorf("%s: want %s, have %s", why, want, have)
		}
	}
	want("the first", ask(a, "a", "1", ""), "10.0.0.0/24")
	want("a retry", ask(a, "a", "1", ""), "10.0.0.0/24")
	want("a namesake, by next fit", ask(a, "a", "2", ""), "10.0.1.0/24")
	want("round the end", ask(a, "b", "3", "10.0.2.0/23"), "10.0.0.0/24")
	want("while outcomes are open", ask(a, "c", "4", "10.0.2.0/23"), "none")
	a.settle("a")
	want("once a Node is gone", ask(a, "c", "4", "10.0.2.0/23"), "10.0.1.0/24")
}

func TestCountsEachBlockOnce(t *testing.T) {
	for used, want := range map[string]float64{
		"": 0, "10.1.0.0/24 fd00::/64": 0, "10.0.0.0/8": 16, "10.0.1.0/25 10.0.1.128/25": 1, "10.0.0.0/24 10.0.3.0/24 10.0.0.0/22 10.0.9.0/24": 5,
	} {
		if have := cut("10.0.0.0/20", 24).blocksIn(prefixes(used)...); have != want {
			t.Errorf("%q: want %g, have %g", used, want, have)
		}
	}
}
