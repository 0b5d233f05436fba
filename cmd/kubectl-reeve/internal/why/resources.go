package why

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/job"
	"github.com/reeve-k8s/reeve/pkg/controller/podgroupprotection"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func namespaced[T metav1.Object](resource schema.GroupVersionResource) api[T] {
	return api[T]{GroupVersionResource: resource, namespaced: true}
}

func clusterWide[T metav1.Object](resource schema.GroupVersionResource) api[T] {
	return api[T]{GroupVersionResource: resource}
}

// The resources that are read whole, but for those of the type metadata. Any other is read as metadata.
var (
	pods       = namespaced[*corev1.Pod](corev1.SchemeGroupVersion.WithResource("pods"))
	nodes      = clusterWide[*corev1.Node](corev1.SchemeGroupVersion.WithResource("nodes"))
	namespaces = clusterWide[*corev1.Namespace](corev1.SchemeGroupVersion.WithResource("namespaces"))
	services   = namespaced[*corev1.Service](corev1.SchemeGroupVersion.WithResource("services"))
	claims     = namespaced[*corev1.PersistentVolumeClaim](
		corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
	)
	volumes = clusterWide[*corev1.PersistentVolume](
		corev1.SchemeGroupVersion.WithResource("persistentvolumes"),
	)
	quotas                 = namespaced[*corev1.ResourceQuota](corev1.SchemeGroupVersion.WithResource("resourcequotas"))
	accounts               = namespaced[*corev1.ServiceAccount](corev1.SchemeGroupVersion.WithResource("serviceaccounts"))
	configMaps             = namespaced[*corev1.ConfigMap](corev1.SchemeGroupVersion.WithResource("configmaps"))
	secrets                = namespaced[*metadata](corev1.SchemeGroupVersion.WithResource("secrets"))
	replicationControllers = namespaced[*corev1.ReplicationController](
		corev1.SchemeGroupVersion.WithResource("replicationcontrollers"),
	)

	deployments  = namespaced[*appsv1.Deployment](appsv1.SchemeGroupVersion.WithResource("deployments"))
	replicaSets  = namespaced[*appsv1.ReplicaSet](appsv1.SchemeGroupVersion.WithResource("replicasets"))
	statefulSets = namespaced[*appsv1.StatefulSet](appsv1.SchemeGroupVersion.WithResource("statefulsets"))
	daemonSets   = namespaced[*appsv1.DaemonSet](appsv1.SchemeGroupVersion.WithResource("daemonsets"))
	revisions    = namespaced[*appsv1.ControllerRevision](appsv1.SchemeGroupVersion.WithResource("controllerrevisions"))
	jobs         = namespaced[*batchv1.Job](batchv1.SchemeGroupVersion.WithResource("jobs"))
	cronJobs     = namespaced[*batchv1.CronJob](batchv1.SchemeGroupVersion.WithResource("cronjobs"))
	autoscalers  = namespaced[*autoscalingv2.HorizontalPodAutoscaler](
		autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"),
	)
	budgets = namespaced[*policyv1.PodDisruptionBudget](
		policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	)

	endpointSlices = namespaced[*discoveryv1.EndpointSlice](discoveryv1.SchemeGroupVersion.WithResource("endpointslices"))
	ingresses      = namespaced[*networkingv1.Ingress](networkingv1.SchemeGroupVersion.WithResource("ingresses"))
	ingressClasses = clusterWide[*networkingv1.IngressClass](
		networkingv1.SchemeGroupVersion.WithResource("ingressclasses"),
	)
	serviceCIDRs = clusterWide[*networkingv1.ServiceCIDR](networkingv1.SchemeGroupVersion.WithResource("servicecidrs"))
	ipAddresses  = clusterWide[*networkingv1.IPAddress](networkingv1.SchemeGroupVersion.WithResource("ipaddresses"))
	httpRoutes   = namespaced[*gatewayv1.HTTPRoute](
		schema.GroupVersion(gatewayv1.GroupVersion).WithResource("httproutes"),
	)
	gateways = namespaced[*gatewayv1.Gateway](schema.GroupVersion(gatewayv1.GroupVersion).WithResource("gateways"))

	storageClasses = clusterWide[*storagev1.StorageClass](storagev1.SchemeGroupVersion.WithResource("storageclasses"))
	attachments    = clusterWide[*storagev1.VolumeAttachment](
		storagev1.SchemeGroupVersion.WithResource("volumeattachments"),
	)
	csiDrivers        = clusterWide[*storagev1.CSIDriver](storagev1.SchemeGroupVersion.WithResource("csidrivers"))
	attributesClasses = clusterWide[*storagev1.VolumeAttributesClass](
		storagev1.SchemeGroupVersion.WithResource("volumeattributesclasses"),
	)
	deviceClaims    = namespaced[*resourcev1.ResourceClaim](resourcev1.SchemeGroupVersion.WithResource("resourceclaims"))
	deviceTemplates = namespaced[*resourcev1.ResourceClaimTemplate](
		resourcev1.SchemeGroupVersion.WithResource("resourceclaimtemplates"),
	)
	deviceClasses    = clusterWide[*resourcev1.DeviceClass](resourcev1.SchemeGroupVersion.WithResource("deviceclasses"))
	deviceTaintRules = clusterWide[*resourcev1.DeviceTaintRule](
		resourcev1.SchemeGroupVersion.WithResource("devicetaintrules"),
	)

	leases          = namespaced[*coordinationv1.Lease](coordinationv1.SchemeGroupVersion.WithResource("leases"))
	signingRequests = clusterWide[*certificatesv1.CertificateSigningRequest](
		certificatesv1.SchemeGroupVersion.WithResource("certificatesigningrequests"),
	)
	clusterRoles      = clusterWide[*rbacv1.ClusterRole](rbacv1.SchemeGroupVersion.WithResource("clusterroles"))
	admissionPolicies = clusterWide[*admissionv1.ValidatingAdmissionPolicy](
		admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies"),
	)
	mutatingWebhooks = clusterWide[*admissionv1.MutatingWebhookConfiguration](
		admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
	)
	validatingWebhooks = clusterWide[*admissionv1.ValidatingWebhookConfiguration](
		admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
	)

	priorityClasses = clusterWide[*metadata](schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"))
	runtimeClasses  = clusterWide[*metadata](nodev1.SchemeGroupVersion.WithResource("runtimeclasses"))

	podGroups      = namespaced[*metadata](podgroupprotection.Resource)
	plants         = namespaced[*plantv1.Plant](plantv1.Resource)
	gameServers    = namespaced[*agonesv1.GameServer](agonesv1.Resource)
	translations   = namespaced[*midonetv1.Translation](midonetv1.Resource)
	repairs        = clusterWide[*v1alpha1.NodeRepair](v1alpha1.NodeRepairs)
	repairPolicies = clusterWide[*v1alpha1.NodeRepairPolicy](v1alpha1.NodeRepairPolicies)
	apiServices    = clusterWide[*apiService](
		schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	)

	//nolint:staticcheck // they are still mirrored
	endpoints = namespaced[*corev1.Endpoints](corev1.SchemeGroupVersion.WithResource("endpoints"))
	warnings  = api[*corev1.Event]{
		GroupVersionResource: corev1.SchemeGroupVersion.WithResource("events"),
		namespaced:           true,
		fields:               "type=Warning",
	}
	nodeEvents = api[*corev1.Event]{
		GroupVersionResource: warnings.GroupVersionResource,
		namespaced:           true,
		fields:               "involvedObject.kind=Node",
	}
	migrations = api[*migrationv1.StorageVersionMigration]{
		GroupVersionResource: migrationv1.SchemeGroupVersion.WithResource(
			"storageversionmigrations",
		),
		olderVersion: "v1beta1",
	}
)

// compact returns pods in the form that the controllers' rules take.
func (q *inquiry) compact(whole []*corev1.Pod) []*podcache.Pod {
	compact := make([]*podcache.Pod, len(whole))
	for i, pod := range whole {
		known, found := q.compactPods.Load(pod)
		if !found {
			known, _ = q.compactPods.LoadOrStore(pod, podcache.Compact(pod, job.PodAnnotations))
		}
		compact[i] = known.(*podcache.Pod)
	}
	return compact
}

// podsOf returns the pods that an owner controls.
func (q *inquiry) podsOf(owner metav1.Object, selector *metav1.LabelSelector) ([]*corev1.Pod, error) {
	selected, err := pods.selectedBy(q, owner.GetNamespace(), selector)
	return controlledBy(selected, owner), err
}

// filed is the objects of a namespace under the keys that they yield, so that a sweep passes over them once.
func filed[T metav1.Object](q *inquiry, a api[T], by, namespace string, keys func(T) []string) (map[string][]T, error) {
	return remember(q, a.key("file by "+by, namespace, ""), func() (map[string][]T, error) {
		objects, err := a.in(q, namespace)
		index := map[string][]T{}
		for _, obj := range objects {
			for _, key := range keys(obj) {
				index[key] = append(index[key], obj)
			}
		}
		return index, err
	})
}
