package noderepair

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

const (
	defaultStormPercent = 20
	// defaultStormFloor lets a small pool repair two Nodes.
	defaultStormFloor = 2
	smallestZone      = 3
)

// share is how many of some machines are unhealthy.
type share struct {
	unhealthy, all int
}

// tally is what the storm guard counts.
type tally struct {
	share
	zones map[string]share
}

func zoneOf(node *corev1.Node) string { return node.Labels[corev1.LabelTopologyZone] }

// add counts n machines, which may be negative.
func (t *tally) add(zone string, unhealthy bool, n int) {
	inZone := t.zones[zone]
	t.all += n
	inZone.all += n
	if unhealthy {
		t.unhealthy += n
		inZone.unhealthy += n
	}
	if t.zones == nil {
		t.zones = map[string]share{}
	}
	if t.zones[zone] = inZone; inZone.all == 0 {
		delete(t.zones, zone)
	}
}

// withMissing adds the unfinished repairs that have no Node: an outage does not
// shrink because its Nodes have been deleted.
func (t tally) withMissing(repairs []*v1alpha1.NodeRepair, nodes *census) tally {
	t.zones = maps.Clone(t.zones)
	for _, repair := range repairs {
		if !finished(repair) && nodes.subject(repair) == nil {
			t.add(repair.Spec.Zone, true, 1)
		}
	}
	return t
}

// storm says which limit the tally is past, if any.
func (t tally) storm(guard *v1alpha1.StormGuard) string {
	if limit := stormLimit(guard.MaxUnhealthy, t.all); t.unhealthy > limit {
		return fmt.Sprintf("%d of %d machines are unhealthy, and the limit is %d", t.unhealthy, t.all, limit)
	}
	if t.all >= 2 && t.unhealthy == t.all {
		return fmt.Sprintf("all %d machines are unhealthy", t.all)
	}
	var failed []string
	for name, zone := range t.zones {
		if name != "" && zone.all >= smallestZone && zone.unhealthy*100 > zone.all*int(guard.ZonePercent) {
			failed = append(failed, fmt.Sprintf("%d of %d machines in zone %s are unhealthy, which is over %d%%", zone.unhealthy, zone.all, name, guard.ZonePercent))
		}
	}
	slices.Sort(failed)
	return few(failed)
}

func stormLimit(limit *intstr.IntOrString, machines int) int {
	if limit == nil {
		return max(defaultStormFloor, (machines*defaultStormPercent+99)/100)
	}
	digits, percent := strings.CutSuffix(strings.ReplaceAll(limit.String(), " ", ""), "%")
	value, _ := strconv.Atoi(digits) // the schema has checked the form
	if percent {
		return machines * value / 100
	}
	return value
}

// stormHold has no count, or each change in a storm would rewrite all its records.
var stormHold = hold{reasonStorm, "held by the storm guard: see the policy's status"}
