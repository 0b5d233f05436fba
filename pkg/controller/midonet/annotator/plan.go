package annotator

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

var errNoHost = errors.New("MidoNet has no host of this name: start its agent on the Node, or set " + midonetv1.HostIDAnnotation)

// directory is one list of MidoNet's hosts.
type directory struct {
	byID map[uuid.UUID]Host
	// byName holds the first host that is alive, or else the first. Names are in
	// lower case, as the kubelet makes a machine's name.
	byName map[string]Host
}

func newDirectory(hosts []Host) directory {
	d := directory{byID: map[uuid.UUID]Host{}, byName: map[string]Host{}}
	for _, host := range hosts {
		id, err := uuid.Parse(host.ID)
		if err != nil {
			continue
		}
		host.Name = strings.ToLower(host.Name)
		d.byID[id] = host
		if earlier, taken := d.byName[host.Name]; !taken || host.Alive && !earlier.Alive {
			d.byName[host.Name] = host
		}
	}
	return d
}

// plan returns the annotations to set: all that are absent, or none. One that
// is present may be an operator's, and stays unless it is a stale host-id.
func plan(node *corev1.Node, hosts directory) (map[string]string, error) {
	annotations := map[string]string{}
	namesake, found := hosts.byName[node.Name]
	if current, present := node.Annotations[midonetv1.HostIDAnnotation]; !present && !found {
		return nil, errNoHost
	} else if !present || namesake.Alive && hosts.isStale(current, node.Name) {
		annotations[midonetv1.HostIDAnnotation] = namesake.ID
	}
	if _, present := node.Annotations[midonetv1.TunnelZoneIDAnnotation]; !present {
		annotations[midonetv1.TunnelZoneIDAnnotation] = ""
	}
	if _, present := node.Annotations[midonetv1.TunnelEndpointIPAnnotation]; !present {
		address, err := tunnelAddress(node)
		if err != nil {
			return nil, err
		}
		annotations[midonetv1.TunnelEndpointIPAnnotation] = address.String()
	}
	return annotations, nil
}

// isStale reports whether a host-id names no host, or a dead one of the Node's
// name: that is what an agent leaves behind when its machine is installed anew.
func (d directory) isStale(hostID, nodeName string) bool {
	id, err := uuid.Parse(strings.TrimSpace(hostID))
	host, known := d.byID[id]
	return err == nil && (!known || !host.Alive && host.Name == nodeName)
}

func tunnelAddress(node *corev1.Node) (netip.Addr, error) {
	for _, reported := range node.Status.Addresses {
		if address, err := netip.ParseAddr(reported.Address); err == nil && address.Is4() && reported.Type == corev1.NodeInternalIP {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the Node has no IPv4 InternalIP for its tunnels: set %s", midonetv1.TunnelEndpointIPAnnotation)
}
