package layout

import (
	"encoding/json"

	"github.com/google/uuid"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

const globalPrefix = "midonet-global"

// RouterName is the name of the cluster router's Translation.
const RouterName = globalPrefix + "." + version + ".cluster-router"

// Global returns the zone, the router, and the chains that every bridge runs.
func (l Layout) Global() []Translation {
	pre := sub(l.main, "Pre Chain")
	return []Translation{
		translation(globalPrefix, "tunnel-zone", under(uuid.Nil, tunnelZone{ID: l.zone, Name: "DefaultTunnelZone", Type: "vxlan"})),
		{Name: RouterName, Resources: []midonetv1.BackendResource{under(uuid.Nil, router{ID: l.router, TenantID: l.tenant, Name: "ClusterRouter"})}},
		translation(globalPrefix, "chain",
			l.chain(l.main, "KUBE-MAIN"),
			l.chain(pre, "KUBE-PRE"),
			l.chain(l.services, "KUBE-SERVICES"),
			// Rules run in the reverse of this order.
			under(l.main, jump(sub(l.main, "Jump To Services"), l.services)),
			under(l.main, jump(sub(l.main, "Jump To Pre"), pre)),
			under(pre, rule{ID: sub(l.main, "Reverse DNAT"), Type: "rev_dnat", FlowAction: "accept"}),
			under(pre, rule{ID: sub(l.main, "Reverse SNAT"), Type: "rev_snat", FlowAction: "continue"}),
		),
	}
}

// TenantOf returns the tenant that t names, if it names one.
func TenantOf(t *midonetv1.Translation) string {
	for _, resource := range t.Resources {
		var body named
		if json.Unmarshal([]byte(resource.Body), &body) == nil && body.TenantID != "" {
			return body.TenantID
		}
	}
	return ""
}
