package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const heartbeatPeriod = 10 * time.Second

// RegisterNodes creates ready Nodes, and renews their Leases until ctx ends. kubelet, which may be nil,
// is where the API server finds their logs and exec.
func (c *Cluster) RegisterNodes(ctx context.Context, kubelet *net.TCPAddr, names ...string) error {
	for _, name := range names {
		_, nodeErr := c.Client.CoreV1().Nodes().Create(ctx, readyNode(name, kubelet), metav1.CreateOptions{})
		_, leaseErr := c.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40))},
		}, metav1.CreateOptions{})
		if err := errors.Join(nodeErr, leaseErr); err != nil {
			return fmt.Errorf("registering node %s: %w", name, err)
		}
	}
	for i, name := range names {
		beat := func(ctx context.Context) { _ = c.heartbeat(ctx, name) }
		go beat(ctx)
		// Real kubelets are not in step.
		time.AfterFunc(heartbeatPeriod*time.Duration(i+1)/time.Duration(len(names)),
			func() { wait.UntilWithContext(ctx, beat, heartbeatPeriod) })
	}
	return nil
}

func readyNode(name string, kubelet *net.TCPAddr) *corev1.Node {
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("256Gi"), corev1.ResourcePods: resource.MustParse("1000"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{Capacity: room, Allocatable: room, Images: objects.NodeImages(), Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated", LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}}},
	}
	if kubelet != nil {
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: kubelet.IP.String()}}
		node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Port)
	}
	return node
}

func (c *Cluster) heartbeat(ctx context.Context, node string) error {
	leases := c.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	lease.Spec.RenewTime = new(metav1.NowMicro())
	_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}
