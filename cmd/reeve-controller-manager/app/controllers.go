package app

import (
	"context"
	"slices"

	"github.com/reeve-k8s/reeve/staging/manager"
)

// Controllers returns the rows, each from the file of its start function and with options of its own.
// Roles, the manual's tables and the plugin's catalog are generated from them.
func Controllers() manager.Table {
	rootCA := &rootCAOptions{}
	return slices.Concat(
		manager.Table{
			disruptionRow(),
			plantRow(),
			gameServerIngressRow(),
			nodeRepairRow(),
		},
		midoNetRows(),
		manager.Table{
			replicationControllerRow(),
			replicaSetRow(),
			deploymentRow(),
			statefulSetRow(),
			daemonSetRow(),
			jobRow(),
			cronJobRow(),
			ttlAfterFinishedRow(),
			endpointsRow(),
			endpointSliceRow(),
			nodeLifecycleRow(),
			taintEvictionRow(),
			nodeIPAMRow(),
			podGCRow(),
			garbageCollectorRow(),
			namespaceRow(),
			serviceAccountRow(),
			rootCAPublisherRow(rootCA),
			ttlRow(),
			podAutoscalerRow(),
			podGroupProtectionRow(),
			resourceQuotaRow(),
			clusterRoleAggregationRow(),
			policyStatusRow(),
			csrSigningRow(),
			csrApprovingRow(),
			csrCleanerRow(),
			podCertificateRequestCleanerRow(),
			trustBundlePublisherRow(rootCA),
			serviceAccountTokenRow(rootCA),
			legacyTokenCleanerRow(),
			bootstrapSignerRow(),
			tokenCleanerRow(),
			mirroringRow(),
			serviceCIDRRow(),
			storageVersionMigratorRow(),
			storageVersionGCRow(),
		},
		volumeRows(),
		deviceRows(),
	)
}

// with hands a start function its own options, as they are once flags are parsed.
func with[T any](
	options *T, start func(context.Context, manager.ControllerContext, T) (manager.Controller, error),
) manager.StartFunc {
	return func(ctx context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		return start(ctx, cc, *options)
	}
}
