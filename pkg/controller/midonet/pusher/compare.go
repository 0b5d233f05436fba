package pusher

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// remedy is what it takes to make a resource right.
type remedy int

const (
	leave remedy = iota
	create
	update
	replace
)

var (
	// optionalKeys may be left out of a reply because they are unset. Any other
	// key that a reply lacks is one that MidoNet ignores, and no remedy would help.
	optionalKeys = sets.New("inboundFilterId", "outboundFilterId", "nextHopGateway",
		"dlType", "nwProto", "nwDstAddress", "nwSrcAddress", "tpDst", "tpSrc")
	// freeText keeps its letter case. MidoNet prints UUIDs and MACs in its own.
	freeText = sets.New("name", "tenantId", "interfaceName")
)

// diagnose compares an item with what MidoNet holds, which is nil for nothing.
// Only the item's keys count, and the dropped ones, which it used to set.
func diagnose(want item, live Object, dropped []string) remedy {
	kind := kinds[want.id.Kind]
	switch parent := live.Text(kind.parentKey); {
	case live == nil:
		return create
	case kind.idKey == "" && want.id.Kind != midonetv1.PortLink:
		return leave // a table entry is all in its path
	case parent != "" && parent != want.id.Parent:
		return replace
	case matches(want, live) && !slices.ContainsFunc(dropped, func(key string) bool { return !isZero(decode(live[key])) }):
		return leave
	case kind.updatable:
		return update
	}
	return replace
}

func matches(want item, live Object) bool {
	for key, wanted := range want.body {
		held, reported := live[key]
		// A rule's position moves as others come and go.
		if key == "position" || !reported && !optionalKeys.Has(key) || bytes.Equal(wanted, held) {
			continue
		}
		if !freeText.Has(key) {
			wanted, held = bytes.ToLower(wanted), bytes.ToLower(held)
		}
		if !covers(decode(wanted), decode(held)) {
			return false
		}
	}
	return true
}

// decode returns nil for a value that is absent.
func decode(raw json.RawMessage) (value any) {
	_ = json.Unmarshal(raw, &value) // it has been through the decoder once
	return value
}

func isZero(value any) bool {
	items, isList := value.([]any)
	return value == nil || reflect.ValueOf(value).IsZero() || isList && len(items) == 0
}

// covers reports whether held has all of wanted. Lists are sets, as MidoNet's NAT targets are.
func covers(wanted, held any) bool {
	if isZero(wanted) || isZero(held) {
		return isZero(wanted) && isZero(held)
	}
	return canonical(wanted, wanted) == canonical(held, wanted)
}

// canonical prints value without the keys that shape lacks, and with each list sorted.
func canonical(value, shape any) string {
	switch value := value.(type) {
	case map[string]any:
		keys, _ := shape.(map[string]any)
		var fields []string
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			fields = append(fields, canonical(value[key], keys[key]))
		}
		return "{" + strings.Join(fields, ",") + "}"
	case []any:
		var itemShape any
		if shapes, _ := shape.([]any); len(shapes) > 0 {
			itemShape = shapes[0]
		}
		items := sets.New[string]()
		for _, item := range value {
			items.Insert(canonical(item, itemShape))
		}
		return "[" + strings.Join(sets.List(items), ",") + "]"
	}
	return fmt.Sprintf("%#v", value)
}

// merge returns the body of an update. A PUT resets what it omits, so that holds all of live.
func merge(want item, live Object, dropped []string) Object {
	merged := Object{}
	maps.Copy(merged, live)
	for _, key := range dropped {
		delete(merged, key)
	}
	maps.Copy(merged, want.body)
	return merged
}

// place says where a rule belongs, given the order in which its chain's rules
// run. siblings are the Translation's rules for that chain, in list order, which
// is the reverse; those listed before id are in place. position counts from 1,
// in the chain without the rule.
func place(id string, siblings, order []string) (position int, misplaced bool) {
	others := slices.DeleteFunc(slices.Clone(order), func(other string) bool { return other == id })
	if placed := siblings[:slices.Index(siblings, id)]; len(placed) > 0 {
		next := placed[len(placed)-1]
		return max(slices.Index(others, next), 0) + 1, slices.Contains(order, next) && slices.Index(order, id) > slices.Index(order, next)
	}
	last := -1
	for _, sibling := range siblings {
		last = max(last, slices.Index(others, sibling))
	}
	return last + 2, false
}
