package gallery

import (
	"fmt"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	held = "{finalizers: [example.com/backup]}"
	free = `"value":"example.com/backup"`
)

// widgets installs a CRD of the scene's own, and makes one that a finalizer holds.
func (s scene) widgets() {
	s.T.Helper()
	harness.InstallCRDs(
		s.T,
		s.Cluster,
		s.own(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: NS.example.com},
  spec: {group: example.com, scope: Namespaced, names: {plural: NS, kind: Widget-NS},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`),
	)
	s.manifest("{apiVersion: example.com/v1, kind: Widget-NS, metadata: {name: w, finalizers: [example.com/backup]}}")
}

func deleted(object string, stage ...string) func(scene) {
	return func(s scene) {
		s.make(stage...)
		s.Patch(object, "metadata: "+held)
		s.Delete(object)
	}
}

var deletion = map[string]situation{
	"a Deployment with a finalizer": {
		stage:  deleted("Deployment/web", web("", "")),
		object: "deployment/web",
		root:   "Finalizer",
		says:   []string{"it waits for finalizer example.com/backup, which gallery.test has set"},
		advice: free,
		gone:   true,
	},
	"a Secret with a finalizer": {
		stage:  deleted("Secret/old", "Secret/old stringData: {password: hunter2}"),
		object: "secret/old",
		root:   "Finalizer",
		advice: free,
		gone:   true,
		admin:  true,
	},
	"a Service with a finalizer": {
		stage: deleted(
			"Service/web",
			serving,
			webService,
		),
		object: "service/web",
		root:   "Finalizer",
		advice: free,
		gone:   true,
	},
	"a pod on a dead Node": {
		stage: func(s scene) {
			s.inUseOnOwnNode()
			s.kill("NS")
			s.Await("Node/"+s.Name, "{.status.conditions[0].status}", "Unknown")
			s.await("pod/old", 1, "was ready when it was last heard of")
			s.Delete("Pod/old")
		},
		object: "pod/old",
		root:   "NodeDown",
		says:   []string{"has not confirmed its end"},
		advice: "out-of-service",
		gone:   true,
	},
	"an owner that waits for a dependent": {
		stage: func(s scene) {
			s.make("ConfigMap/owner {}")
			s.make(
				"ServiceAccount/child metadata: {finalizers: [example.com/backup], ownerReferences: " + s.OwnedBy(
					"ConfigMap/owner",
				) + "}",
			)
			s.await("sa/child", 0, "it belongs to ConfigMap owner")
			s.kubectl("delete configmap owner --cascade=foreground --wait=false")
		},
		object: "configmap/owner",
		root:   "Finalizer",
		says:   []string{"foregroundDeletion; serviceaccount NS/child has been terminating"},
		advice: free,
		gone:   true,
		admin:  true,
	},
	"an owner of a kind that is not served": {
		stage: with(
			"ConfigMap/orphan metadata: {ownerReferences: [{apiVersion: gone.example.com/v1, kind: Gadget, name: g, uid: x}]}",
		),
		object: "configmap/orphan",
		root:   "OwnerKindUnserved",
		says:   []string{"the cluster has no Gadget in gone.example.com/v1"},
		advice: "ownerReferences",
	},
	"an owner in the wrong scope": {
		stage: with(
			"StorageClass/NS {provisioner: x, metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: x}]}}",
		),
		object: "storageclass.storage.k8s.io/NS",
		root:   "OwnerScope",
		says:   []string{"so a Deployment cannot own it"},
		advice: "ownerReferences",
	},
	"a namespace that a finalizer holds": {
		stage: func(s scene) {
			s.make("ConfigMap/held metadata: " + held)
			s.Delete("Namespace/" + s.Name)
		},
		object: "namespace/NS",
		root:   "Finalizer",
		says:   []string{"holds these configmaps: held"},
		advice: free,
		gone:   true,
		admin:  true,
	},
	"a CRD whose object is held": {
		stage: func(s scene) {
			s.widgets()
			s.kubectl("delete crd NS.example.com --wait=false")
		},
		object: "customresourcedefinition.apiextensions.k8s.io/NS.example.com",
		root:   "Finalizer",
		says:   []string{"holds these NS.example.com: w"},
		advice: free,
		gone:   true,
		admin:  true,
	},
}

var clusterWide = map[string]situation{
	"a namespace that a dead API holds": {
		stage: func(s scene) {
			// Its Service does not exist, so the API server dials nothing.
			s.manifest(
				`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com}, spec: {group: down.example.com,
  version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}}`,
			)
			s.await("", 2, "Not seen: API down.example.com/v1 does not answer", "!Nothing is stuck")
			s.Delete("Namespace/" + s.Name)
		},
		object: "namespace/NS",
		root:   "ServiceMissing",
		says:   []string{"service default/absent does not exist"},
		advice: "delete apiservice",
		gone:   true,
	},
	"a request for a repair that no policy hears": {
		stage: func(s scene) {
			s.node("NS", "NS")
			s.kubectl("annotate node NS reeve.dev/repair-now=true")
		},
		object: "node/NS",
		root:   "NoPolicy",
		says:   []string{"it is annotated reeve.dev/repair-now, and no NodeRepairPolicy selects it"},
		advice: "annotate node/NS",
	},
	"a Node with no pod CIDR": {
		stage: func(s scene) {
			for i := range podRanges - 1 { // the shared Node has the other
				s.node(fmt.Sprint("NS-", i), "retired")
			}
			for i := range podRanges - 1 {
				s.Await(fmt.Sprint("Node/", s.Name, "-", i), "{range .spec.podCIDRs[*]}x{end}", "x")
			}
			s.node("NS", "NS")
			s.make(pod("solo", "", ownPool))
		},
		object: "pod/solo",
		root:   "ControllerFailed",
		says:   []string{"node/NS has no pod CIDR", "has no free /28 left"},
		advice: "delete node NODE",
		fill:   []string{"NODE", "NS-0"},
	},
}
