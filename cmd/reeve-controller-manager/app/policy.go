package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"

	"github.com/reeve-k8s/reeve/pkg/controller/clusterroleaggregation"
	"github.com/reeve-k8s/reeve/pkg/controller/resourcequota"
	"github.com/reeve-k8s/reeve/pkg/controller/validatingadmissionpolicystatus"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func resourceQuotaRow() manager.Descriptor {
	o := &resourceQuotaOptions{}
	return manager.Descriptor{
		Name:               "resourcequota-controller",
		Aliases:            []string{"resourcequota"},
		InStock:            true,
		DisabledByDefault:  true,
		NeverAsDaemon:      true, // its role can list every Secret
		ShadowedOnlyByName: true,
		Page:               "compatibility.md#quota-and-policy",
		// Admission writes status.used too.
		Owns: []roster.Fields{{Resource: corev1.Resource("resourcequotas"), Paths: []string{"status.hard"}}},
		Rules: roster.Rules{
			Read: rules{
				watch(core, "persistentvolumeclaims", "pods", "resourcequotas", "services"),
				watch(resourcev1.GroupName, "deviceclasses", "resourceclaims"),
			},
			Shadow: rules{watch("*", "*")},
		},
		Flags:    o.addFlags,
		Validate: o.validate,
		Start:    with(o, startResourceQuotaController),
	}
}

type resourceQuotaOptions struct {
	workers    int
	syncPeriod time.Duration
}

func (o *resourceQuotaOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-resource-quota-syncs", "How many quotas are synced at once.")
	flags.DurationVar(&o.syncPeriod, "resource-quota-sync-period", 5*time.Minute,
		"How often a quota that keeps admitting objects is checked for the charges of failed creates, or 0 for never. "+
			"In any other quota they stay 10s.")
}

func (o *resourceQuotaOptions) validate() error {
	if o.syncPeriod < 0 {
		return errors.New("--resource-quota-sync-period cannot be negative")
	}
	return nil
}

func startResourceQuotaController(
	_ context.Context, cc manager.ControllerContext, o resourceQuotaOptions,
) (manager.Controller, error) {
	caches, err := cc.AllCaches()
	if err != nil {
		return nil, fmt.Errorf("building clients: %w", err)
	}
	informers := cc.InformerFactory.Optional()
	config := resourcequota.Config{
		Client:       cc.ClientBuilder.Client().CoreV1(),
		Clock:        cc.Clock,
		Workers:      o.workers,
		SyncPeriod:   o.syncPeriod,
		Quotas:       cc.InformerFactory.Core().V1().ResourceQuotas().TypedInformer(),
		Pods:         informers.Pods(),
		Services:     informers.Core().V1().Services().TypedInformer(),
		VolumeClaims: informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Caches:       caches,
	}
	if cc.AvailableResources.Has(resourcev1.SchemeGroupVersion.WithResource("resourceclaims")) {
		config.DeviceClaims = informers.Resource().V1().ResourceClaims().TypedInformer()
		// With this gate, the API server's admission charges devices as extended resources too.
		if enabled(cc, draExtendedResource) {
			config.DeviceClasses = informers.Resource().V1().DeviceClasses().TypedInformer()
		}
	}
	return resourcequota.New(config)
}

// clusterRoleAggregationRow owns no field, since both programs apply under one name. They apply the same rules.
func clusterRoleAggregationRow() manager.Descriptor {
	return manager.Descriptor{
		Name:               "clusterrole-aggregation-controller",
		Aliases:            []string{"clusterrole-aggregation"},
		InStock:            true,
		DisabledByDefault:  true,
		ShadowedOnlyByName: true,
		NeverAsDaemon:      true, // its role can give any role any right
		Page:               "compatibility.md#quota-and-policy",
		Rules:              roster.Rules{Read: rules{watch("rbac.authorization.k8s.io", "clusterroles")}},
		Start:              startClusterRoleAggregationController,
	}
}

func startClusterRoleAggregationController(
	_ context.Context, cc manager.ControllerContext,
) (manager.Controller, error) {
	return clusterroleaggregation.New(clusterroleaggregation.Config{
		Client: cc.ClientBuilder.Client().RbacV1().ClusterRoles(),
		Roles:  cc.InformerFactory.RBAC().V1().ClusterRoles().TypedInformer(),
	}), nil
}

// policyStatusRow owns no field, since both programs apply under one name.
func policyStatusRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:               "validatingadmissionpolicy-status-controller",
		InStock:            true,
		DisabledByDefault:  true,
		ShadowedOnlyByName: true,
		Page:               "compatibility.md#quota-and-policy",
		Rules:              roster.Rules{Read: rules{watch("admissionregistration.k8s.io", "validatingadmissionpolicies")}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 5), "concurrent-validating-admission-policy-status-syncs",
				"How many policies are type-checked at once.")
		},
		Start: with(workers, startPolicyStatusController),
	}
}

func startPolicyStatusController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	client := cc.ClientBuilder.Client()
	return validatingadmissionpolicystatus.New(validatingadmissionpolicystatus.Config{
		Client:   client.AdmissionregistrationV1().ValidatingAdmissionPolicies(),
		Policies: cc.InformerFactory.AdmissionRegistration().V1().ValidatingAdmissionPolicies().TypedInformer(),
		Schemas:  &resolver.ClientDiscoveryResolver{Discovery: client.Discovery()},
		Mapper:   cc.RESTMapper,
		Workers:  workers,
	}), nil
}
