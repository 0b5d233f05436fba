package pusher

import (
	"encoding/json"
	"strings"
	"testing"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

const someID = "0e646980-2007-550e-bb96-44dc505bd784"

func TestDiagnose(t *testing.T) {
	for _, test := range []struct {
		name                string
		kind                midonetv1.Kind
		want, live, dropped string
		cure                remedy
	}{
		{"others' keys", "Bridge", `"name":"a"`, `"name":"a","adminStateUp":false`, "", leave},
		{"a key that MidoNet ignores", "Rule", `"unheardOf":1`, `"type":"drop"`, "", leave},
		{"a name's case", "Bridge", `"name":"a"`, `"name":"A"`, "", update},
		{"a MAC's case", "Port", `"portMac":"AC:CA:BA:00:00:01"`, `"portMac":"ac:ca:ba:00:00:01"`, "", leave},
		{"a cleared filter", "Bridge", `"inboundFilterId":"f"`, `"inboundFilterId":null`, "", update},
		{"a cleared filter that is left out", "Bridge", `"inboundFilterId":"f"`, `"name":"a"`, "", update},
		{"zero and null", "Route", `"srcNetworkLength":0`, `"srcNetworkLength":null`, "", leave},
		{"no PUT", "Rule", `"nwProto":6`, `"nwProto":17`, "", replace},
		{"a rule that has moved down", "Rule", `"position":1`, `"position":7`, "", leave},
		{"targets in another order", "Rule", `"natTargets":[{"a":1},{"a":2}]`, `"natTargets":[{"a":2,"b":0},{"a":1,"b":0}]`, "", leave},
		{"a target too many", "Rule", `"natTargets":[{"a":1}]`, `"natTargets":[{"a":1},{"a":2}]`, "", replace},
		{"another device", "Port", `"type":"Bridge"`, `"type":"Bridge","deviceId":"other"`, "", replace},
		{"a dropped key", "Rule", `"type":"drop"`, `"type":"drop","nwProto":6`, "nwProto", replace},
		{"a dropped key that is unset", "Rule", `"type":"drop"`, `"type":"drop","nwProto":null`, "nwProto", leave},
	} {
		want, err := parseResource(midonetv1.BackendResource{Kind: test.kind, Parent: someID, Body: `{"id":"` + someID + `",` + test.want + "}"})
		if err != nil {
			t.Fatal(err)
		}
		var live Object
		if err := json.Unmarshal([]byte("{"+test.live+"}"), &live); err != nil {
			t.Fatal(err)
		}
		if have := diagnose(want, live, strings.Fields(test.dropped)); have != test.cure {
			t.Errorf("%s: want remedy %d, have %d", test.name, test.cure, have)
		}
	}
}

// The rules a, b and c are listed in that order, and so must run as c, b, a. x is an operator's.
func TestPlace(t *testing.T) {
	for _, test := range []struct {
		rule, order string
		position    int
		misplaced   bool
	}{
		{"a", "", 1, false},
		{"a", "cbx", 3, false},
		{"a", "acb", 3, false},
		{"b", "xca", 3, false},
		{"b", "cbxa", 3, false},
		{"b", "acb", 1, true},
		{"c", "xba", 2, false},
		{"c", "bac", 1, true},
	} {
		position, misplaced := place(test.rule, []string{"a", "b", "c"}, strings.Split(test.order, ""))
		if position != test.position || misplaced != test.misplaced {
			t.Errorf("%+v: have %d, %t", test, position, misplaced)
		}
	}
}
