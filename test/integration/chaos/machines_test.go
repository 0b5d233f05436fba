package chaos

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// The pools of Nodes. Only the first has machines that break.
const (
	repaired, steady, spot = "repaired", "steady", "spot"
	repairedSize           = 4
	deadlock               = "KernelDeadlock"
)

// machines plays the cloud and the kubelets' heartbeats.
type machines struct {
	t       *testing.T
	cloud   *fakeaws.Cloud
	midoNet *fakemidonet.Server

	mu  sync.Mutex
	all map[string]machine
	// broken holds each machine that was ever broken, and whether it is silent.
	broken   map[string]bool
	launched int
}

type machine struct {
	pool, address string
	registered    bool
}

func startMachines(t *testing.T, midoNet *fakemidonet.Server) *machines {
	t.Helper()
	m := &machines{t: t, cloud: fakeaws.Start(), midoNet: midoNet, all: map[string]machine{}, broken: map[string]bool{}}
	t.Cleanup(m.cloud.Close)
	m.boot(steady, steady)
	m.boot(spot, spot)
	m.cloud.AddGroup(fakeaws.Group{Name: repaired, Desired: repairedSize, Boot: func(id string) { m.boot(id, repaired) }})
	m.beat(t.Context())
	var beating sync.WaitGroup
	t.Cleanup(beating.Wait)
	beating.Go(func() { wait.UntilWithContext(t.Context(), m.beat, time.Second) })
	return m
}

func (m *machines) boot(name, pool string) {
	m.midoNet.With(func(topology *fakemidonet.Topology) { topology.SetHost(uuid.NewString(), name, true) })
	m.mu.Lock()
	defer m.mu.Unlock()
	m.all[name] = machine{pool: pool, address: fmt.Sprint("192.0.2.", 1+len(m.all))}
	if pool != repaired {
		return
	}
	if m.launched++; m.launched > repairedSize+len(m.broken) {
		m.t.Errorf("%s is a machine too many: it is number %d, and %d have broken", name, m.launched, len(m.broken))
	}
}

func (m *machines) isBroken(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, broken := m.broken[name]
	return broken
}

// breakOne breaks a machine, unless the last is still there.
func (m *machines) breakOne(silent bool) {
	members := m.cloud.Members(repaired)
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range m.broken {
		if m.all[name].registered {
			return
		}
	}
	m.broken[members[0]] = silent
}

// beat does for each machine what its kubelet would. What fails is left to the next beat.
func (m *machines) beat(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	m.mu.Lock()
	all, broken := maps.Clone(m.all), maps.Clone(m.broken)
	m.mu.Unlock()
	for name, state := range all {
		silent, isBroken := broken[name]
		switch ended := state.pool == repaired && m.cloud.State(name) != "running"; {
		case ended && state.registered:
			if !isBroken {
				m.t.Errorf("%s was ended, and had not broken", name)
			}
			state.registered = false
		case ended || silent && state.registered:
			continue
		case !state.registered:
			state.registered = register(ctx, name, state)
		default:
			_, _ = env.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, name, types.MergePatchType,
				fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().Format(metav1.RFC3339Micro)), metav1.PatchOptions{})
			if isBroken {
				_ = objects.SetNodeCondition(ctx, env.Client, name, deadlock, corev1.ConditionTrue, time.Unix(1, 0))
			}
		}
		m.mu.Lock()
		m.all[name] = state
		m.mu.Unlock()
	}
}

func register(ctx context.Context, name string, state machine) bool {
	node := objects.MachineNode(name, "aws:///us-east-1a/"+name, state.pool)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: state.address}}
	if state.pool == steady {
		node.Spec.PodCIDR = "10.244.0.0/16" // where simulated pods get their addresses, and MidoNet must route them
	}
	_, leaseErr := env.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	_, nodeErr := env.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return (leaseErr == nil || apierrors.IsAlreadyExists(leaseErr)) && (nodeErr == nil || apierrors.IsAlreadyExists(nodeErr))
}
