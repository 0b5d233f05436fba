package main

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
)

// startMidoNet starts a model of MidoNet that has a host for each node.
func startMidoNet() *fakemidonet.Server {
	server := fakemidonet.Start()
	server.With(func(m *fakemidonet.Topology) {
		for _, node := range nodes {
			m.SetHost(uuid.NewString(), node, true)
		}
	})
	return server
}

// addressNodes gives the nodes the addresses that a kubelet would.
func addressNodes(ctx context.Context, c *cluster.Cluster) error {
	for i, node := range nodes {
		patch := fmt.Appendf(nil, `{"status":{"addresses":[{"type":"InternalIP","address":"192.0.2.%d"}]}}`, i+1)
		if _, err := c.Client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) network(ctx context.Context) {
	t.say("A Service gets its rules in MidoNet. This is a model of MidoNet: no real packet is sent.")
	t.kubectl(ctx, "apply -f docs/examples/midonet-service.yaml")
	t.connect(ctx, 2)
	t.kubectl(ctx, "get translations service.4.echo node.4."+nodes[0])

	t.say("New backends join the balancer.")
	t.kubectl(ctx, "scale deployment/echo --replicas=4")
	t.connect(ctx, 4)
}

// connect waits until, in the model, one of the example's pods reaches each of them through the Service.
func (t *tour) connect(ctx context.Context, replicas int) {
	t.step("in the model, connect from a pod to its own Service", func() (result string, err error) {
		err = cluster.Await(ctx, stepTimeout, func(ctx context.Context) error {
			addresses, err := t.cluster.Kubectl(ctx, "", "get", "service,pods", "-l", "app=echo", "-o", "jsonpath={.items[*].spec.clusterIP} {.items[*].status.podIP}")
			if err != nil {
				return err
			} else if len(strings.Fields(addresses)) != 1+replicas {
				return fmt.Errorf("the Service and its pods have %q", addresses)
			}
			var all []netip.AddrPort
			for address := range strings.FieldsSeq(addresses) {
				all = append(all, netip.MustParseAddrPort(address+":80"))
			}
			service, pods := all[0], slices.SortedFunc(slices.Values(all[1:]), netip.AddrPort.Compare)
			return t.midoNet.Check(func(m *fakemidonet.Topology) error {
				reached, err := m.Connect(pods[0].Addr(), service, fakemidonet.TCP)
				result = fmt.Sprintf("%s to %s arrives at one of %v, and the reply comes from %[2]s", pods[0].Addr(), service, reached)
				if err == nil && !slices.Equal(reached, pods) {
					return fmt.Errorf("the pods are %v", pods)
				}
				return err
			})
		})
		return result, err
	})
}
