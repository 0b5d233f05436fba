package app

import (
	"encoding/json"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-base/configz"
)

const configGroup = "kubecontrollermanager.config.k8s.io"

// configFields says where stock's /configz shows each flag: by section, and then by field.
var configFields = map[string]map[string]string{
	"Generic": {"Controllers": "controllers"},
	"Generic.ClientConnection": {
		"kubeconfig": "kubeconfig", "qps": "kube-api-qps", "burst": "kube-api-burst",
	},
	"Generic.LeaderElection": {
		"leaderElect": "leader-elect", "leaseDuration": "leader-elect-lease-duration",
		"renewDeadline": "leader-elect-renew-deadline", "retryPeriod": "leader-elect-retry-period",
		"resourceLock": "leader-elect-resource-lock", "resourceName": "leader-elect-resource-name",
		"resourceNamespace": "leader-elect-resource-namespace",
	},
	"Generic.Debugging": {"enableProfiling": "profiling", "enableContentionProfiling": "contention-profiling"},
	"KubeCloudShared": { //nolint:gosec // these are names of flags
		"UseServiceAccountCredentials": "use-service-account-credentials", "ClusterCIDR": "cluster-cidr",
		"AllocateNodeCIDRs": "allocate-node-cidrs", "CIDRAllocatorType": "cidr-allocator-type",
	},
	"AttachDetachController": {
		"DisableAttachDetachReconcilerSync": "disable-attach-detach-reconcile-sync",
		"ReconcilerSyncLoopPeriod":          "attach-detach-reconcile-sync-period",
		"disableForceDetachOnTimeout":       "disable-force-detach-on-timeout",
	},
	"CSRSigningController": {
		"ClusterSigningCertFile": "cluster-signing-cert-file", "ClusterSigningKeyFile": "cluster-signing-key-file",
		"ClusterSigningDuration": "cluster-signing-duration",
	},
	"CSRSigningController.KubeletServingSignerConfiguration":      signerFields("kubelet-serving"),
	"CSRSigningController.KubeletClientSignerConfiguration":       signerFields("kubelet-client"),
	"CSRSigningController.KubeAPIServerClientSignerConfiguration": signerFields("kube-apiserver-client"),
	"CSRSigningController.LegacyUnknownSignerConfiguration":       signerFields("legacy-unknown"),

	"CronJobController":             {"ConcurrentCronJobSyncs": "concurrent-cron-job-syncs"},
	"DaemonSetController":           {"ConcurrentDaemonSetSyncs": "concurrent-daemonset-syncs"},
	"DeploymentController":          {"ConcurrentDeploymentSyncs": "concurrent-deployment-syncs"},
	"DeviceTaintEvictionController": {"ConcurrentSyncs": "concurrent-device-taint-eviction-syncs"},
	"DisruptionController":          {"ConcurrentDisruptionSyncs": "concurrent-disruption-syncs"},
	"EndpointController": {
		"ConcurrentEndpointSyncs": "concurrent-endpoint-syncs", "EndpointUpdatesBatchPeriod": "endpoint-updates-batch-period",
	},
	"EndpointSliceController": {
		"ConcurrentServiceEndpointSyncs": "concurrent-service-endpoint-syncs",
		"MaxEndpointsPerSlice":           "max-endpoints-per-slice",
		"EndpointUpdatesBatchPeriod":     "endpointslice-updates-batch-period",
	},
	"EndpointSliceMirroringController": {
		"MirroringConcurrentServiceEndpointSyncs": "mirroring-concurrent-service-endpoint-syncs",
		"MirroringMaxEndpointsPerSubset":          "mirroring-max-endpoints-per-subset",
		"MirroringEndpointUpdatesBatchPeriod":     "mirroring-endpointslice-updates-batch-period",
	},
	"EphemeralVolumeController": {"ConcurrentEphemeralVolumeSyncs": "concurrent-ephemeralvolume-syncs"},
	"GarbageCollectorController": {
		"EnableGarbageCollector": "enable-garbage-collector", "ConcurrentGCSyncs": "concurrent-gc-syncs",
	},
	"HPAController": {
		"ConcurrentHorizontalPodAutoscalerSyncs":              "concurrent-horizontal-pod-autoscaler-syncs",
		"HorizontalPodAutoscalerSyncPeriod":                   "horizontal-pod-autoscaler-sync-period",
		"HorizontalPodAutoscalerDownscaleStabilizationWindow": "horizontal-pod-autoscaler-downscale-stabilization",
		"HorizontalPodAutoscalerTolerance":                    "horizontal-pod-autoscaler-tolerance",
		"HorizontalPodAutoscalerCPUInitializationPeriod":      "horizontal-pod-autoscaler-cpu-initialization-period",
		"HorizontalPodAutoscalerInitialReadinessDelay":        "horizontal-pod-autoscaler-initial-readiness-delay",
	},
	"JobController":        {"ConcurrentJobSyncs": "concurrent-job-syncs"},
	"LegacySATokenCleaner": {"CleanUpPeriod": "legacy-service-account-token-clean-up-period"},
	"NamespaceController": {
		"NamespaceSyncPeriod": "namespace-sync-period", "ConcurrentNamespaceSyncs": "concurrent-namespace-syncs",
	},
	"NodeIPAMController": {
		"ServiceCIDR": "service-cluster-ip-range", "NodeCIDRMaskSize": "node-cidr-mask-size",
		"NodeCIDRMaskSizeIPv4": "node-cidr-mask-size-ipv4", "NodeCIDRMaskSizeIPv6": "node-cidr-mask-size-ipv6",
	},
	"NodeLifecycleController": {
		"NodeEvictionRate": "node-eviction-rate", "SecondaryNodeEvictionRate": "secondary-node-eviction-rate",
		"NodeStartupGracePeriod": "node-startup-grace-period", "NodeMonitorGracePeriod": "node-monitor-grace-period",
		"LargeClusterSizeThreshold": "large-cluster-size-threshold", "UnhealthyZoneThreshold": "unhealthy-zone-threshold",
		"NodeMonitorPeriod": "node-monitor-period",
	},
	"PersistentVolumeBinderController":                     {"PVClaimBinderSyncPeriod": "pvclaimbinder-sync-period"},
	"PersistentVolumeBinderController.VolumeConfiguration": {"EnableDynamicProvisioning": "enable-dynamic-provisioning"},

	"PodGCController":         {"TerminatedPodGCThreshold": "terminated-pod-gc-threshold"},
	"ReplicaSetController":    {"ConcurrentRSSyncs": "concurrent-replicaset-syncs"},
	"ReplicationController":   {"ConcurrentRCSyncs": "concurrent-rc-syncs"},
	"ResourceClaimController": {"ConcurrentSyncs": "concurrent-resourceclaim-syncs"},
	"ResourceQuotaController": {
		"ResourceQuotaSyncPeriod":      "resource-quota-sync-period",
		"ConcurrentResourceQuotaSyncs": "concurrent-resource-quota-syncs",
	},
	"SAController": {
		"ServiceAccountKeyFile": "service-account-private-key-file", "RootCAFile": "root-ca-file",
		"ConcurrentSATokenSyncs": "concurrent-serviceaccount-token-syncs",
	},
	"StatefulSetController":      {"ConcurrentStatefulSetSyncs": "concurrent-statefulset-syncs"},
	"TTLAfterFinishedController": {"ConcurrentTTLSyncs": "concurrent-ttl-after-finished-syncs"},
	"ValidatingAdmissionPolicyStatusController": {
		"ConcurrentPolicySyncs": "concurrent-validating-admission-policy-status-syncs",
	},
}

func signerFields(signer string) map[string]string {
	prefix := signingFlagPrefix + signer
	return map[string]string{"CertFile": prefix + "-cert-file", "KeyFile": prefix + "-key-file"}
}

// publishConfig fills /configz.
func publishConfig(flags *pflag.FlagSet) error {
	config := &unstructured.Unstructured{}
	config.SetAPIVersion(configGroup + "/v1alpha1")
	config.SetKind("KubeControllerManagerConfiguration")
	for section, fields := range configFields {
		for field, name := range fields {
			path := strings.Split(section+"."+field, ".")
			var err error
			switch value := flags.Lookup(name).Value; value.Type() {
			case "stringSlice":
				err = unstructured.SetNestedStringSlice(config.Object, value.(pflag.SliceValue).GetSlice(), path...)
			case "bool":
				err = unstructured.SetNestedField(config.Object, value.String() == "true", path...)
			case "int", "int32", "float32", "float64":
				err = unstructured.SetNestedField(config.Object, json.Number(value.String()), path...)
			default:
				err = unstructured.SetNestedField(config.Object, value.String(), path...)
			}
			if err != nil {
				return err
			}
		}
	}
	page, err := configz.New(configGroup)
	if err != nil {
		return err
	}
	return page.Set(config)
}
