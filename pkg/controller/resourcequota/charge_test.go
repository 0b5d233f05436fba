package resourcequota

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func pod(t *testing.T, text string) *podcache.Pod {
	t.Helper()
	return podcache.Compact(parse[corev1.Pod](t, text), nil)
}

// spell leaves out the keys that only count objects.
func spell(amounts corev1.ResourceList) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(amounts)) {
		if amount := amounts[key]; !strings.HasPrefix(string(key), countPrefix) {
			words = append(words, string(key)+"="+amount.String())
		}
	}
	return strings.Join(words, " ")
}

func TestCharges(t *testing.T) {
	ofPod := func(text string) Charge { return PodCharge(pod(t, text), false) }
	ofService := func(text string) Charge { return ServiceCharge(parse[corev1.Service](t, text)) }
	ofVolume := func(text string) Charge { return VolumeClaimCharge(parse[corev1.PersistentVolumeClaim](t, text)) }
	ofDevices := func(requests string) Charge {
		return DeviceClaimCharge(parse[resourcev1.ResourceClaim](t, "spec: {devices: {requests: ["+requests+"]}}"))
	}
	const oneCPU, twoPorts = "containers: [{name: a, resources: {requests: {cpu: 1}}}]", "ports: [{nodePort: 30000}, {}]"
	for name, test := range map[string]struct {
		charge Charge
		want   string
	}{
		"a bare pod":         {ofPod("{}"), "pods=1"},
		"requests":           {ofPod("spec: {containers: [{resources: {requests: {memory: 1Gi, hugepages-2Mi: 2Mi, a.io/gpu: 1}}}]}"), "hugepages-2Mi=2Mi memory=1Gi pods=1 requests.a.io/gpu=1 requests.hugepages-2Mi=2Mi requests.memory=1Gi"},
		"limits":             {ofPod("spec: {containers: [{resources: {limits: {cpu: 2, hugepages-2Mi: 2Mi, a.io/gpu: 1}}}]}"), "limits.cpu=2 pods=1"},
		"an init container":  {ofPod("spec: {initContainers: [{resources: {requests: {cpu: 3}}}], " + oneCPU + "}"), "cpu=3 pods=1 requests.cpu=3"},
		"a sidecar":          {ofPod("spec: {initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 3}}}], " + oneCPU + "}"), "cpu=4 pods=1 requests.cpu=4"},
		"overhead":           {ofPod("spec: {overhead: {cpu: 100m}, " + oneCPU + "}"), "cpu=1100m pods=1 requests.cpu=1100m"},
		"the pod's own":      {ofPod("spec: {resources: {requests: {cpu: 2}}, " + oneCPU + "}"), "cpu=2 pods=1 requests.cpu=2"},
		"while it shrinks":   {ofPod("{spec: {" + oneCPU + "}, status: {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}]}}"), "cpu=2 pods=1 requests.cpu=2"},
		"a finished pod":     {ofPod("{spec: {" + oneCPU + "}, status: {phase: Failed}}"), ""},
		"a stuck pod":        {PodCharge(pod(t, "spec: {"+oneCPU+"}"), true), ""},
		"a Service":          {ofService("spec: {" + twoPorts + "}"), "services=1"},
		"a NodePort":         {ofService("spec: {type: NodePort, " + twoPorts + "}"), "services=1 services.nodeports=2"},
		"a load balancer":    {ofService("spec: {type: LoadBalancer, " + twoPorts + "}"), "services=1 services.loadbalancers=1 services.nodeports=2"},
		"with no node ports": {ofService("spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, " + twoPorts + "}"), "services=1 services.loadbalancers=1 services.nodeports=1"},
		"part of a byte":     {ofVolume("spec: {resources: {requests: {storage: 1500m}}}"), "persistentvolumeclaims=1 requests.storage=2"},
		"a larger volume":    {ofVolume("{spec: {resources: {requests: {storage: 1Gi}}}, status: {allocatedResources: {storage: 2Gi}}}"), "persistentvolumeclaims=1 requests.storage=2Gi"},
		"the beta annotation": {
			ofVolume("{metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {storageClassName: b, resources: {requests: {storage: 1}}}}"),
			"a.storageclass.storage.k8s.io/persistentvolumeclaims=1 a.storageclass.storage.k8s.io/requests.storage=1 persistentvolumeclaims=1 requests.storage=1",
		},
		"devices": {ofDevices("{exactly: {deviceClassName: a, count: 2}}, {exactly: {deviceClassName: a, allocationMode: All}}"), "a.deviceclass.resource.k8s.io/devices=34"},
		"alternatives": {
			ofDevices("{firstAvailable: [{deviceClassName: a, count: 2}, {deviceClassName: a, count: 3}, {deviceClassName: b, count: 1}]}"),
			"a.deviceclass.resource.k8s.io/devices=3 b.deviceclass.resource.k8s.io/devices=1",
		},
	} {
		count := test.charge.Amounts[countKey(test.charge.Traits.resource)]
		if have := spell(test.charge.Amounts); have != test.want || count.Value() != 1 {
			t.Errorf("%s:\nwant %s\nhave %s, and a count of %d", name, test.want, have, count.Value())
		}
	}
}

func TestAStuckPodCountsForItsGracePeriodOnceMore(t *testing.T) {
	have := PodChargeEnds(pod(t, "metadata: {deletionTimestamp: '2030-01-01T00:00:00Z', deletionGracePeriodSeconds: 30}"))
	if !have.Equal(time.Date(2030, 1, 1, 0, 0, 30, 0, time.UTC)) || !PodChargeEnds(pod(t, "{}")).IsZero() {
		t.Errorf("Its charge ends at %s", have)
	}
}

func TestResourceOf(t *testing.T) {
	for want, keys := range map[string]string{
		"pods":                           "pods count/pods cpu requests.memory limits.ephemeral-storage hugepages-2Mi requests.hugepages-1Gi requests.a.io/gpu requests.deviceclass.resource.kubernetes.io/a",
		"services":                       "services services.nodeports services.loadbalancers",
		"persistentvolumeclaims":         "persistentvolumeclaims requests.storage a.storageclass.storage.k8s.io/requests.storage a.storageclass.storage.k8s.io/persistentvolumeclaims",
		"resourceclaims.resource.k8s.io": "a.deviceclass.resource.k8s.io/devices count/resourceclaims.resource.k8s.io",
		"secrets":                        "secrets count/secrets",
		"widgets.example.com":            "count/widgets.example.com",
		"":                               "limits.a.io/gpu a.io/gpu limits.hugepages-2Mi requests.kubernetes.io/a count/pods.",
	} {
		for key := range strings.FieldsSeq(keys) {
			if have := ResourceOf(corev1.ResourceName(key)).String(); have != want {
				t.Errorf("%s: want %q, have %q", key, want, have)
			}
		}
	}
}

func TestInScope(t *testing.T) {
	ofPod := func(text string) Traits { return PodCharge(pod(t, text), false).Traits }
	ofVolume := func(text string) Traits {
		return VolumeClaimCharge(parse[corev1.PersistentVolumeClaim](t, text)).Traits
	}
	objects := map[string]Traits{
		"bare":     ofPod("{}"),
		"job":      ofPod("spec: {activeDeadlineSeconds: 1, priorityClassName: low, containers: [{resources: {limits: {cpu: 1}}}]}"),
		"far":      ofPod("{spec: {priorityClassName: high, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {namespaceSelector: {}}}]}}}, status: {qosClass: Burstable}}"),
		"volume":   ofVolume("{}"),
		"changing": ofVolume("{spec: {volumeAttributesClassName: high}, status: {currentVolumeAttributesClassName: low}}"),
		"service":  {resource: services},
	}
	selector := func(scope, operator string) string {
		return "scopeSelector: {matchExpressions: [{scopeName: " + scope + ", operator: " + operator + ", values: [low]}]}"
	}
	for spec, want := range map[string]string{
		"{}":                    "bare changing far job service volume",
		"scopes: [Terminating]": "job",
		"scopes: [BestEffort]":  "bare",
		"scopes: [NotTerminating, NotBestEffort]":                            "far",
		"scopes: [CrossNamespacePodAffinity]":                                "far",
		"scopes: [PriorityClass]":                                            "far job",
		"scopes: [VolumeAttributesClass]":                                    "changing",
		"scopes: [Newer]":                                                    "",
		selector("PriorityClass", "In"):                                      "job",
		selector("PriorityClass", "NotIn"):                                   "bare far",
		selector("PriorityClass", "DoesNotExist"):                            "bare",
		selector("VolumeAttributesClass", "In"):                              "changing",
		selector("VolumeAttributesClass", "NotIn"):                           "changing volume",
		"{scopes: [BestEffort], " + selector("PriorityClass", "NotIn") + "}": "bare",
	} {
		have := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(name string) bool { return !objects[name].InScope(parse[corev1.ResourceQuotaSpec](t, spec)) })
		if strings.Join(have, " ") != want {
			t.Errorf("%s: want %q, have %q", spec, want, have)
		}
	}
}

func TestOwnClaim(t *testing.T) {
	claims := []*resourcev1.ResourceClaim{
		parse[resourcev1.ResourceClaim](t, "metadata: {name: newer, creationTimestamp: '2031-01-01T00:00:00Z'}"),
		parse[resourcev1.ResourceClaim](t, "metadata: {name: older, creationTimestamp: '2030-01-01T00:00:00Z'}"),
	}
	for text, want := range map[string]string{"{}": "older", "status: {extendedResourceClaimStatus: {resourceClaimName: newer}}": "newer"} {
		if have := ownClaim(pod(t, text), claims); have != want {
			t.Errorf("%s: want %s, have %s", text, want, have)
		}
	}
}
