package nodelifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/node/topology"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

const (
	excludeLabel = "node.kubernetes.io/exclude-disruption"
	// fewestUnready keeps one or two failures from making a tiny zone unhealthy.
	fewestUnready = 3
)

// Limits say how fast a zone's unready Nodes get NoExecute taints.
type Limits struct {
	// Rate is in Nodes per second. UnhealthyRate replaces it in an unhealthy zone.
	Rate, UnhealthyRate float64
	// UnhealthyShare is the share of unready Nodes from which a zone is unhealthy.
	UnhealthyShare float64
	// SmallZone is the size up to which an unhealthy zone gets no taints at all.
	SmallZone int
}

// sighting is a Node as one survey saw it.
type sighting struct {
	*corev1.Node
	overdue bool
}

// zone is the Nodes of one region and zone. The counts leave out excluded Nodes.
type zone struct {
	size, unready int
	// fading Nodes are overdue but still marked ready. Rates count them as
	// unready, or the first victims of a wide failure would pass for the only ones.
	fading int
	// untainted are the Nodes that are due a NoExecute taint.
	untainted []*corev1.Node
}

type zones map[string]*zone

func countZones(nodes []sighting) zones {
	all := zones{}
	for _, node := range nodes {
		name := topology.GetZoneKey(node.Node)
		if all[name] == nil {
			all[name] = &zone{}
		}
		z, ready := all[name], nodeinfo.Ready(node.Node)
		if readinessTaints[ready] != "" && !slices.ContainsFunc(node.Spec.Taints, isEvicting) {
			z.untainted = append(z.untainted, node.Node)
		}
		if _, excluded := node.Labels[excludeLabel]; excluded {
			continue
		}
		z.size++
		if ready != corev1.ConditionTrue {
			z.unready++
		} else if node.overdue {
			z.fading++
		}
	}
	return all
}

// blackout reports whether no Node is ready, or whether that is about to be so.
// Then the fault is likely the control plane's, and pods have nowhere to go.
func (all zones) blackout() (now, looming bool) {
	var total zone
	for _, z := range all {
		total.size, total.unready, total.fading = total.size+z.size, total.unready+z.unready, total.fading+z.fading
	}
	return total.size > 0 && total.unready == total.size, total.size > 0 && total.unready+total.fading == total.size
}

func (l Limits) rateIn(z *zone) float64 {
	switch down := z.unready + z.fading; {
	case down == z.size: // the zone is lost, and its pods are needed in the others
		return l.Rate
	case down < fewestUnready || float64(down)/float64(z.size) < l.UnhealthyShare:
		return l.Rate
	case z.size > l.SmallZone:
		return l.UnhealthyRate
	default:
		return 0
	}
}
