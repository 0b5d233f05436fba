package converter

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/midonet/layout"
)

var (
	testLayout = layout.New("t")
	web        = &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web", UID: "web"},
		Spec:       corev1.ServiceSpec{ClusterIP: "10.96.0.9", ClusterIPs: []string{"10.96.0.9"}, Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}}},
	}
)

// A backend is a digit: 7 stands for 10.0.0.7:80.
func backend(digit rune) netip.AddrPort {
	return netip.MustParseAddrPort("10.0.0." + string(digit) + ":80")
}

func sliceOf(all ...netip.AddrPort) []*discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{Ports: []discoveryv1.EndpointPort{{Port: new(int32(80)), Protocol: new(corev1.ProtocolTCP)}}}
	for _, b := range all {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{b.Addr().String()}})
	}
	return []*discoveryv1.EndpointSlice{slice}
}

func addresses(digits string) (all []netip.AddrPort) {
	for _, digit := range digits {
		all = append(all, backend(digit))
	}
	return all
}

// named reads "h1" as the hairpin of backend 1, "b12" as the balancer over 1 and 2, and "legacy".
func named(short string) layout.Translation {
	service, _ := readService(web)
	switch short[0] {
	case 'h':
		return testLayout.Hairpin(service, backend(rune(short[1])).Addr())
	case 'b':
		return testLayout.Balancer(service, web.Spec.Ports[0], addresses(short[1:]))
	}
	return layout.Translation{Name: "endpoints-port.4.web", Resources: named("b9").Resources}
}

// existing reads words such as "b12" and "b12:Pending", oldest first. "=b12" is from the same second as the one before.
func existing(words string) (all []*midonetv1.Translation) {
	service, _ := readService(web)
	add := func(want layout.Translation, reason string) {
		t := &midonetv1.Translation{ObjectMeta: goalFor(kindService, web).metadata, Resources: want.Resources}
		t.Name, t.CreationTimestamp = want.Name, metav1.Unix(int64(len(all)), 0)
		t.Status.Conditions = []metav1.Condition{{Type: midonetv1.ConditionApplied, Reason: reason}}
		if reason == "Terminating" {
			t.DeletionTimestamp = new(metav1.Now())
		}
		all = append(all, t)
	}
	add(testLayout.HairpinChain(service), midonetv1.ReasonApplied)
	for word := range strings.FieldsSeq(words) {
		word, sameSecond := strings.CutPrefix(word, "=")
		short, reason, stated := strings.Cut(word, ":")
		if !stated {
			reason = midonetv1.ReasonApplied
		}
		add(named(short), reason)
		if sameSecond {
			all[len(all)-1].CreationTimestamp = all[len(all)-2].CreationTimestamp
		}
	}
	return all
}

func TestRolloutSteps(t *testing.T) {
	const noSlice = "no slice"
	for _, test := range []struct{ name, have, backends, want string }{
		{"hairpins come first", "", "12", "+h1 +h2"},
		{"then the balancer", "h1 h2", "12", "+b12"},
		{"at rest", "h1 h2 b12", "12", ""},
		{"a few backends are not flooded", "h1 h2:Pending h3:Pending", "123", ""},
		{"a dead backend goes before its successor has joined", "h1 h2 b12", "23", "+b2 +h3"},
		{"the only backend stays until its successor has joined", "h1 b1 h2:Pending", "2", ""},
		{"the old balancer and its hairpins wait for the new", "h1 h2 b1 b2:Pending", "2", ""},
		{"then the balancer goes", "h1 h2 b1 b2", "2", "-b1"},
		{"its hairpins outlast it", "h1 h2 b1:Terminating b2", "2", ""},
		{"and go last", "h1 h2 b2", "2", "-h1"},
		{"back to a balancer that is on its way out", "h1 h2 b1:Terminating b2", "1", ""},
		{"one balancer at a time is on its way", "h1 h2 h3 b1 b2:Pending", "3", ""},
		{"even if it waits", "h1 h2 h3 b1 b2:Waiting", "3", ""},
		{"a stuck one makes way", "h1 h2 h3 b1 b2:Unavailable", "3", "-b2"},
		{"even if it is as old as the one in use", "h1 h2 h3 b1 =b2:Unavailable", "3", "-b2"},
		{"whichever has the lower name", "h1 h2 h3 b2 =b1:Unavailable", "3", "-b1"},
		{"as does one in conflict", "h1 h2 h3 b1 b2:Conflict", "3", "-b2"},
		{"but not while it is the one wanted", "h1 h2 b1 b2:Unavailable", "2", ""},
		{"a refused one is passed over", "h1 h2 h3 b1 b2:Refused", "3", "+b3 -b2"},
		{"unless it is the one in use", "h1 h2 b1:Refused", "2", "+b2"},
		{"back to a balancer that is still there", "h1 h2 b1 b2:Pending", "1", "-b2"},
		{"no backends", "h1 b1 legacy", "", "-b1 -legacy"},
		{"legacy waits for its successor", "legacy h1 b1:Pending", "1", ""},
		{"and then goes", "legacy h1 b1", "1", "-legacy"},
		{"legacy stays while the backends are unknown", "legacy", noSlice, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			var endpointSlices []*discoveryv1.EndpointSlice
			if test.backends != noSlice {
				endpointSlices = sliceOf(addresses(test.backends)...)
			}
			all := existing(test.have)
			var want, have []string
			for word := range strings.FieldsSeq(test.want) {
				want = append(want, fmt.Sprint(map[byte]verb{'+': create, '-': remove}[word[0]], " ", named(word[1:]).Name))
			}
			for _, w := range plan(convertEndpoints(testLayout, web, endpointSlices, slices.Clone(all)), finder(all)).writes {
				have = append(have, fmt.Sprint(w.verb, " ", w.name()))
			}
			if diff := cmp.Diff(want, have); diff != "" {
				t.Errorf("(-want +have):\n%s", diff)
			}
		})
	}
}

func finder(all []*midonetv1.Translation) func(cache.ObjectName) *midonetv1.Translation {
	return func(key cache.ObjectName) *midonetv1.Translation {
		if i := slices.IndexFunc(all, func(t *midonetv1.Translation) bool { return cache.MetaObjectToName(t) == key }); i >= 0 {
			return all[i]
		}
		return nil
	}
}

func TestBackendsPastTheLimitAreTold(t *testing.T) {
	many := addresses("1")
	for len(many) <= layout.MaxBackends {
		many = append(many, netip.AddrPortFrom(many[len(many)-1].Addr().Next(), 80))
	}
	g := convertEndpoints(testLayout, web, sliceOf(many...), nil)
	if len(g.wanted) != 1+layout.MaxBackends || len(g.notices) != 1 || !strings.Contains(g.notices[0].Message, "more than 5000 backends") {
		t.Errorf("%d Translations, and the notices %v", len(g.wanted), g.notices)
	}
}

func TestAWantedNameThatIsTaken(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*midonetv1.Translation)
		want string
	}{
		"the same":         {func(*midonetv1.Translation) {}, "[] waits=false obstacle=false"},
		"edited":           {func(t *midonetv1.Translation) { t.Resources = nil }, "[Updated] waits=false obstacle=false"},
		"terminating":      {func(t *midonetv1.Translation) { t.DeletionTimestamp = new(metav1.Now()) }, "[] waits=true obstacle=false"},
		"an earlier owner": {func(t *midonetv1.Translation) { t.Labels[midonetv1.OwnerUIDLabel] = "old" }, "[Deleted] waits=true obstacle=false"},
		"hand-written":     {func(t *midonetv1.Translation) { t.Labels = nil }, "[] waits=false obstacle=true"},
	} {
		all, g := existing("h1"), goalFor(kindService, web)
		test.edit(all[1])
		g.wanted = []layout.Translation{named("h1")}
		c := plan(g, finder(all))
		var verbs []verb
		for _, w := range c.writes {
			verbs = append(verbs, w.verb)
		}
		if have := fmt.Sprintf("%v waits=%t obstacle=%t", verbs, c.waits, c.obstacle != nil); have != test.want {
			t.Errorf("%s: want %s, have %s", name, test.want, have)
		}
	}
}

func TestServicesWithoutAnIPv4ClusterIP(t *testing.T) {
	for clusterIPs, want := range map[string]string{
		"":                  "0 Translations, 0 notices",
		"None":              "0 Translations, 0 notices",
		"fd00::9":           "0 Translations, 1 notices",
		"fd00::9 10.96.0.9": "2 Translations, 1 notices",
	} {
		service := web.DeepCopy()
		service.Spec.ClusterIP, _, _ = strings.Cut(clusterIPs, " ")
		service.Spec.ClusterIPs = strings.Fields(clusterIPs)
		g := convertService(testLayout, service, nil)
		if have := fmt.Sprintf("%d Translations, %d notices", len(g.wanted), len(g.notices)); have != want {
			t.Errorf("%q: want %s, have %s", clusterIPs, want, have)
		}
	}
}
