package clusterwide

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// nudgeKey counts nothing.
const nudgeKey = "count/nudges.example.com"

func quotaSteps() (steps []step) {
	const compute = "pods count/pods cpu memory requests.cpu requests.memory limits.cpu limits.memory "
	const volumes = "persistentvolumeclaims requests.storage "
	var implicit string
	if newerRelease {
		implicit = "requests.deviceclass.resource.kubernetes.io/gpu"
	}
	class := func(scope, operator string) string {
		return fmt.Sprintf("scopeSelector: {matchExpressions: [{scopeName: %s, operator: %s, values: [high]}]}", scope, operator)
	}
	for i, q := range []struct{ scopes, keys string }{
		{"", compute + volumes + `ephemeral-storage limits.ephemeral-storage hugepages-2Mi requests.hugepages-2Mi requests.example.com/gpu limits.example.com/gpu
			services services.nodeports services.loadbalancers fast.storageclass.storage.k8s.io/requests.storage fast.storageclass.storage.k8s.io/persistentvolumeclaims
			configmaps secrets count/secrets resourcequotas count/events count/widgets.test.reeve.dev count/unserved.example.com count/nodes
			count/resourceclaims.resource.k8s.io gpu.deviceclass.resource.k8s.io/devices ` + implicit},
		{"scopes: [Terminating]", compute + "count/secrets"},
		{"scopes: [NotTerminating, NotBestEffort]", compute},
		{"scopes: [BestEffort]", "pods"},
		{"scopes: [CrossNamespacePodAffinity]", compute},
		{class("PriorityClass", "In"), compute},
		{class("PriorityClass", "NotIn"), compute},
		{class("VolumeAttributesClass", "In"), volumes},
	} {
		steps = append(steps, create(fmt.Sprint("ResourceQuota/q", i), fmt.Sprintf("spec: {hard: {%s: 1Ti}, %s}", strings.Join(strings.Fields(q.keys), ": 1Ti, "), q.scopes)))
	}
	return steps
}

// randomPod is sized if a quota exists already, since admission then insists on that.
func randomPod(random *rand.Rand, sized bool) string {
	container := func(name, more string) string {
		extra := harness.Pick(random, "", "", "example.com/gpu: 2", "hugepages-2Mi: 4Mi", "ephemeral-storage: 1G")
		resources := fmt.Sprintf("requests: {cpu: %dm, memory: %s}, limits: {cpu: 2, memory: 1Gi, %s}", 1+random.IntN(900), harness.Pick(random, "64Mi", "1e8", "129M"), extra)
		if !sized {
			resources = harness.Pick(random, "", "", "requests: {cpu: 1}", resources)
		}
		return fmt.Sprintf("{name: %s, image: a, resources: {%s}, %s}", name, resources, more)
	}
	sometimes := func(field string) string { return harness.Pick(random, "", "", field+",") }
	return "spec: {" + sometimes("activeDeadlineSeconds: 999") + sometimes("priorityClassName: high") +
		sometimes("initContainers: ["+container("init", harness.Pick(random, "", "restartPolicy: Always"))+"]") +
		sometimes("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a, "+harness.Pick(random, "", "namespaces: [a]", "namespaceSelector: {}")+"}]}}") +
		"containers: [" + container("a", "") + "," + sometimes(container("b", "")) + "]}"
}

func randomService(random *rand.Rand) string {
	return fmt.Sprintf("spec: {ports: [{name: a, port: 1}, %s], type: %s}", harness.Pick(random, "", "{name: b, port: 2}"),
		harness.Pick(random, "ClusterIP", "NodePort", "LoadBalancer", "LoadBalancer, allocateLoadBalancerNodePorts: false"))
}

func randomCounted(random *rand.Rand, sized bool) (kind, fields string) {
	switch kind = harness.Pick(random, "Pod", "Pod", "Pod", "Pod", "Service", "Service", "PersistentVolumeClaim", "ResourceClaim", "ConfigMap", "Secret", widget.Kind); kind {
	case "Pod":
		return kind, randomPod(random, sized)
	case "Service":
		return kind, randomService(random)
	case "PersistentVolumeClaim":
		return kind, fmt.Sprintf("spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}, %s}", harness.Pick(random, "1Gi", "5G", "1500m"),
			harness.Pick(random, "", "storageClassName: fast", "storageClassName: fast, volumeAttributesClassName: high"))
	case "ResourceClaim":
		return kind, "spec: {devices: {requests: [{name: a, " + harness.Pick(random, "exactly: {deviceClassName: gpu, count: 2}", "exactly: {deviceClassName: gpu, allocationMode: All}",
			"firstAvailable: [{name: a, deviceClassName: gpu, count: 3}, {name: b, deviceClassName: gpu}]") + "}]}}"
	}
	return kind, "{}"
}

// newQuotaHistory makes objects, then quotas that must count them, and then changes under those quotas.
func newQuotaHistory(random *rand.Rand) (rounds [][]step) {
	var existing []string
	made := 0
	add := func(sized bool) step {
		kind, fields := randomCounted(random, sized)
		made++
		existing = append(existing, fmt.Sprint(kind, "/o", made))
		return create(existing[len(existing)-1], fields)
	}
	change := func() step {
		object := harness.Pick(random, existing...)
		switch kind, _, _ := strings.Cut(object, "/"); {
		case random.IntN(2) == 0:
		case kind == "Pod":
			return patch(object, "status: {phase: "+harness.Pick(random, "Succeeded", "Failed")+"}", "status")
		case kind == "Service":
			return patch(object, "spec: {type: "+harness.Pick(random, "ClusterIP", "NodePort")+", ports: [{name: a, port: 1}]}")
		case kind == "PersistentVolumeClaim":
			return patch(object, "status: {allocatedResources: {storage: 9Gi}}", "status")
		}
		return remove(object)
	}
	var first []step
	for range 20 {
		first = append(first, add(false))
	}
	rounds = append(rounds, append(first, quotaSteps()...))
	for range 3 {
		var steps []step
		for range 4 {
			steps = append(steps, add(true), unless(apierrors.IsNotFound, change()), unless(apierrors.IsNotFound, change()))
		}
		rounds = append(rounds, steps)
	}
	return rounds
}

// nudgeQuotas has stock recount, which it does by itself only for some changes.
func nudgeQuotas(ctx context.Context, stock side) error {
	for i := range quotaSteps() {
		if err := patch(fmt.Sprint("ResourceQuota/q", i), fmt.Sprintf("spec: {hard: {%s: %d}}", nudgeKey, time.Now().UnixMilli())).Apply(ctx, stock); err != nil {
			return err
		}
	}
	return nil
}

func observeQuotas(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.CoreV1().ResourceQuotas(on.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, q := range list.Items {
		if !quota.Equals(q.Spec.Hard, q.Status.Hard) {
			return nil, fmt.Errorf("the limits of %s are not in force", q.Name)
		}
		for key, used := range q.Status.Used {
			all[q.Name+" "+string(key)] = fmt.Sprint(used.MilliValue(), "m")
		}
	}
	return all, nil
}
