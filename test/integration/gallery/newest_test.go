package gallery

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func migration(name, resource string) string {
	return "StorageVersionMigration/" + name + " spec: {resource: {group: '', resource: " + resource + "}}"
}

// newestKinds need Kubernetes 1.37.
var newestKinds = map[string]situation{
	"a deleted PodGroup that a pod holds": {
		stage: func(s scene) {
			s.make(
				"PodGroup/team spec: {schedulingPolicy: {basic: {}}}",
				pod("member", "", "nodeName: worker, schedulingGroup: {podGroupName: team}"),
			)
			s.await("podgroup/team", 0, "is not being deleted", "NS/member")
			s.Delete("PodGroup/team")
		},
		object: "podgroup/team",
		root:   "InUse",
		says:   []string{"these pods hold it until they finish: NS/member"},
		advice: "delete pod/member",
		gone:   true,
	},
	"a migration that has failed": {
		stage:  with(migration("NS", "componentstatuses")),
		object: "storageversionmigration/NS",
		root:   "Failed",
		says:   []string{"cannot be listed, updated and patched"},
		advice: "delete storageversionmigration",
		gone:   true,
	},
	"a migration that a webhook stalls": {
		stage: func(s scene) {
			s.make("PodTemplate/web template: {spec: " + podSpec("", "") + "}")
			s.webhookFor("UPDATE", "podtemplates", policyService, func(ctx context.Context) error {
				_, err := s.Client.CoreV1().
					PodTemplates(s.Name).
					Patch(ctx, "web", types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryRun})
				return err
			})
			s.make(migration("NS", "podtemplates"), migration("NS-later", "podtemplates"))
			s.await("storageversionmigration/NS-later", 1, "it is queued behind migration NS")
		},
		object: "storageversionmigration/NS",
		root:   "ServiceMissing",
		says:   []string{"of podtemplates makes no progress", "service NS/policy does not exist"},
		advice: "delete validatingwebhookconfiguration",
	},
}

// testDeviceTaint has a webhook keep the controller from evicting a pod.
func testDeviceTaint(s scene) {
	for name, tolerations := range map[string]string{"due": "", "patient": "{key: broken, operator: Exists, tolerationSeconds: 7200, effect: NoExecute}"} {
		s.make("ResourceClaim/"+name+" "+objects.DeviceRequest,
			pod(name, "", "nodeName: worker, resourceClaims: [{name: gpu, resourceClaimName: "+name+"}]"))
		allocation := objects.Allocation(s.Name, name, s.Read("Pod/"+name, "{.metadata.uid}"))
		s.Patch(
			"ResourceClaim/"+name,
			strings.Replace(allocation, "device: gpu", "device: gpu, tolerations: ["+tolerations+"]", 1),
			"status",
		)
	}
	s.webhookFor("DELETE", "pods", policyService, func(ctx context.Context) error {
		return s.Client.CoreV1().Pods(s.Name).Delete(ctx, "due", metav1.DeleteOptions{DryRun: dryRun})
	})
	s.make("DeviceTaintRule/NS spec: {deviceSelector: {pool: NS}, taint: {key: broken, effect: NoExecute}}")
	s.await(
		"--as=reader devicetaintrule/NS",
		1,
		"has 2 pods to evict",
		"pod NS/due is due to go",
		"failed calling webhook",
		"pod NS/patient goes in",
	)
	s.kubectl("delete validatingwebhookconfiguration NS")
	s.await("--as=reader devicetaintrule/NS", 0, "has 1 pod to evict", "pod NS/patient goes in")
}
