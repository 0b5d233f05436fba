package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/infra"
	"github.com/reeve-k8s/reeve/plugin/aws"
	"github.com/reeve-k8s/reeve/plugin/clusterapi"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

var (
	repairPolicyResource = manager.CustomResource[*v1alpha1.NodeRepairPolicy]{
		Resource:    v1alpha1.NodeRepairPolicies,
		AddToScheme: v1alpha1.AddToScheme,
	}
	repairResource = manager.CustomResource[*v1alpha1.NodeRepair]{
		Resource:    v1alpha1.NodeRepairs,
		AddToScheme: v1alpha1.AddToScheme,
	}
)

func nodeRepairRow() manager.Descriptor {
	o := &nodeRepairOptions{}
	// The controller reads these with its own client, and a shadow as the daemon.
	liveReads := rules{
		allow("list", core, "pods"),
		allow("list", "policy", "poddisruptionbudgets"),
		allow("list", "storage.k8s.io", "volumeattachments"),
		allow("get list", core, "persistentvolumes"),
		allow("get", "agones.dev", "gameservers"),
		allow("get list", "cluster.x-k8s.io", "clusters", "machines", "machinesets", "machinehealthchecks",
			"machinedrainrules"),
		allow("get", "controlplane.cluster.x-k8s.io", "*"),
	}
	return manager.Descriptor{
		Name: controllers.NodeRepair,
		Page: "node-repair.md",
		Rules: roster.Rules{
			Read: append(rules{watch("reeve.dev", "noderepairpolicies", "noderepairs"), watch(core, "nodes")}, liveReads...),
			Write: append(rules{
				allow("get list create patch delete", "reeve.dev", "noderepairs"),
				allow("list", "reeve.dev", "noderepairpolicies"),
				allow("patch", "reeve.dev", "noderepairs/status", "noderepairpolicies/status"),
				allow("get list patch delete", core, "nodes"),
				allow("create", core, "pods/eviction"), // it never deletes a pod
				allow("delete", "agones.dev", "gameservers"),
				allow("patch delete", "cluster.x-k8s.io", "machines"),
				recordEvents,
			}, liveReads...),
		},
		Flags: o.addFlags,
		Start: with(o, startNodeRepairController),
	}
}

type nodeRepairOptions struct {
	workers              int
	managementKubeconfig string
}

func (o *nodeRepairOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-node-repair-syncs",
		"How many repairs take a step at once. A policy's maxConcurrent says how many are under way.")
	flags.StringVar(&o.managementKubeconfig, "node-repair-management-kubeconfig", "",
		"The kubeconfig of the cluster that holds Cluster API's Machines. By default they are in this cluster.")
}

func startNodeRepairController(
	_ context.Context, cc manager.ControllerContext, o nodeRepairOptions,
) (manager.Controller, error) {
	policies, err := repairPolicyResource.Handle(cc)
	if err != nil {
		return nil, err
	}
	repairs, err := repairResource.Handle(cc)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfig(cc.ClientBuilder.Config())
	if err != nil {
		return nil, err
	}
	connect, err := repairProviders(cc.ClientBuilder, strings.TrimSpace(o.managementKubeconfig))
	if err != nil {
		return nil, fmt.Errorf("--node-repair-management-kubeconfig: %w", err)
	}
	return noderepair.New(noderepair.Config{
		Client:     cc.ClientBuilder.Client(),
		Dynamic:    dynamicClient,
		Recorder:   cc.ClientBuilder.EventRecorder("node-repair-controller"),
		Clock:      cc.Clock,
		LastOutage: cc.LastOutage,
		Workers:    o.workers,

		Policies: policies,
		Repairs:  repairs,
		Nodes:    nodes(cc),

		Connect: connect,
	})
}

func repairProviders(clients *manager.ClientBuilder, managementKubeconfig string) (infra.Connect, error) {
	management, err := managementConfig(clients, managementKubeconfig)
	if err != nil {
		return nil, err
	}
	machines, err := clusterapi.NewConnector(management)
	if err != nil {
		return nil, err
	}
	instances := aws.NewConnector(clients.AdmitWrite)
	return func(ctx context.Context, scope v1alpha1.Provider) (infra.Provider, error) {
		switch {
		case scope.AWS != nil:
			return instances.Connect(ctx, scope.AWS)
		case scope.ClusterAPI != nil:
			return machines.Connect(ctx, scope.ClusterAPI)
		}
		return nil, errors.New("this release of Reeve does not have the provider")
	}, nil
}

func managementConfig(clients *manager.ClientBuilder, kubeconfig string) (*rest.Config, error) {
	own := clients.Config()
	if kubeconfig == "" {
		return own, nil
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.UserAgent, config.QPS, config.Burst = own.UserAgent, own.QPS, own.Burst
	config.Timeout = manager.RequestTimeout
	config.Wrap(clients.GateWrites)
	return config, nil
}
