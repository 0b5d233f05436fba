package gallery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// webhook has the API server ask a webhook about the namespace's new pods, and waits until that fails.
// Its Service is missing or headless, so the API server has no address to dial.
func (s scene) webhook(clientConfig string) {
	s.T.Helper()
	s.webhookFor("CREATE", "pods", clientConfig, func(ctx context.Context) error {
		_, err := s.Client.CoreV1().
			Pods(s.Name).
			Create(ctx, objects.Pod(s.Name, "trial", nil), metav1.CreateOptions{DryRun: dryRun})
		return err
	})
}

var dryRun = []string{metav1.DryRunAll}

// webhookFor is webhook for another request, which try makes as a dry run.
func (s scene) webhookFor(operation, resource, clientConfig string, try func(context.Context) error) {
	s.T.Helper()
	s.manifest(
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
  name: NS.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: ` + clientConfig + `,
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
  rules: [{operations: [` + operation + `], apiGroups: ["*"], apiVersions: [v1], resources: [` + resource + `]}]}]}`,
	)
	harness.Eventually(s.T, func(ctx context.Context) error {
		if err := try(ctx); !apierrors.IsInternalError(err) {
			return errors.Join(errors.New("the webhook is not in force"), err)
		}
		return nil
	})
}

const (
	policyService  = "{service: {namespace: NS, name: policy}}"
	headlessPolicy = "Service/policy spec: {clusterIP: None, selector: {app: policy}, ports: [{port: 443}]}"
)

func (s scene) quota(hard string) {
	s.T.Helper()
	s.make("ResourceQuota/team spec: {hard: {" + hard + "}}")
	s.AwaitYAML("ResourceQuota/team", "{.status.hard}", "{"+hard+"}")
}

var admission = map[string]situation{
	"a full quota": {
		stage: func(s scene) {
			s.quota(`pods: "1"`)
			s.make(workload("Deployment/web", "replicas: 2", "", ""))
		},
		object: "deployment/web",
		root:   "QuotaUsedUp",
		says:   []string{"quota NS/team has no room: pods is at 1 of 1", "these pods count: web-"},
		advice: "patch quota/team",
	},
	"a quota that needs limits": {
		stage: func(s scene) {
			s.quota(`limits.memory: 1Gi, requests.cpu: "1"`)
			s.make(workload("DaemonSet/agent", "", "", ""))
		},
		object: "daemonset/agent",
		root:   "QuotaNeedsResources",
		says:   []string{"must specify"},
		advice: "set resources daemonset/agent --limits=memory=MEMORY --requests=cpu=CPU",
		fill:   []string{"MEMORY", "64Mi", "CPU", "10m"},
	},
	"a mistyped key of a quota": {
		stage: func(s scene) { s.quota(`count/deployment.apps: "1"`) }, object: "resourcequota/team",
		root: "NoSuchResource", says: []string{"nothing has counted count/deployment.apps"}, advice: "patch quota/team",
	},
	"a missing PriorityClass": {
		stage:  with(workload("StatefulSet/db", "", "", "priorityClassName: NS")),
		object: "statefulset/db",
		root:   "PriorityClassMissing",
		says:   []string{"the next step is to create pod db-0"},
		advice: "create priorityclass",
		fill:   []string{"PRIORITY", "0"},
	},
	"a missing RuntimeClass": {
		stage:  with(web("", "runtimeClassName: NS")),
		object: "deployment/web",
		root:   "RuntimeClassMissing",
		says:   []string{"RuntimeClass NS does not exist"},
		advice: `"kind":"RuntimeClass"`,
		fill:   []string{"HANDLER", "runc"},
	},
	"a webhook at a port that its Service lacks": {
		stage: func(s scene) {
			s.make(workload("Deployment/policy", "", "", ""), strings.Replace(headlessPolicy, "443", "8443", 1))
			s.await("service/policy", 0)
			s.webhook(policyService)
		},
		object: "validatingwebhookconfiguration/NS",
		root:   "NoSuchPort",
		says:   []string{"service NS/policy has no port 443, only 8443"},
		advice: "edit validatingwebhookconfiguration/NS",
		edit:   "s/443$/8443/",
	},
	"Pod Security": {
		stage: func(s scene) {
			s.Patch("Namespace/"+s.Name, "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}")
			harness.Eventually(s.T, func(context.Context) error {
				return s.run(nil, s.Programs+"/kubectl", "-n", s.Name, "run", "trial", "--image=app", "--privileged", "--dry-run=server").
					check(1, "PodSecurity")
			})
			s.make(web("", "hostPID: true"))
		},
		object: "deployment/web",
		root:   "PodSecurity",
		says:   []string{"hostPID=true"},
		advice: "edit deployment/web",
		edit:   "/hostPID:/d",
	},
	"a webhook that was left behind": {
		stage: func(s scene) {
			s.webhook(policyService)
			s.make("Job/once spec: {template: {spec: " + podSpec("", "restartPolicy: Never") + "}}")
		},
		object: "job/once",
		root:   "ServiceMissing",
		says:   []string{"webhook NS.example.com", "service NS/policy does not exist"},
		advice: "delete validatingwebhookconfiguration/NS",
	},
	"a webhook with an unknown certificate": {
		stage: func(s scene) {
			server := httptest.NewUnstartedServer(http.NotFoundHandler())
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.StartTLS()
			s.T.Cleanup(server.Close)
			s.webhook(fmt.Sprintf("{url: %q}", server.URL))
			s.make(web("", ""))
		},
		object: "deployment/web",
		root:   "WebhookDown",
		says:   []string{"unknown authority"},
		advice: "edit validatingwebhookconfiguration/NS",
		edit:   "s/Fail$/Ignore/",
	},
	"a webhook that refuses its own pods": {
		stage: func(s scene) {
			s.make(headlessPolicy)
			s.webhook(policyService)
			s.make(workload("Deployment/policy", "", "", ""))
		},
		object: "validatingwebhookconfiguration/NS", root: "WebhookRefusesItself", says: []string{"must admit its own pods"},
		advice: "exempt their namespace", edit: "s/Fail$/Ignore/",
	},
	"a policy with a type error": {
		stage: with(
			`ValidatingAdmissionPolicy/NS spec: {validations: [{expression: "object.spec.replcas < 5"}], matchConstraints: {resourceRules: [
  {operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]},
  {operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [gadgets]}]}}`,
		),
		object: "validatingadmissionpolicy/NS",
		root:   "TypeError",
		says:   []string{"undefined field 'replcas'", "go unchecked: gadgets.example.com"},
		advice: "edit validatingadmissionpolicy/NS",
		edit:   "s/replcas/replicas/",
	},
}

func aggregate(name, selects string) string {
	return fmt.Sprintf(
		"ClusterRole/NS-%s {metadata: {labels: {NS: %[1]s}}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {NS: %s}}]}}",
		name,
		selects,
	)
}

var credentials = map[string]situation{
	"a request that a person must approve": {
		stage: func(s scene) {
			s.Create("CertificateSigningRequest/"+s.Name, objects.ClientCSR(certificatesv1.KubeAPIServerClientSignerName))
		},
		object: "certificatesigningrequest/NS",
		root:   "NotApproved",
		says:   []string{"CN=system:node:a", "the request is deleted in"},
		advice: "certificate approve",
	},
	"a kubelet that lacks its binding": {
		stage: func(s scene) {
			s.kubectl("create clusterrole NS --verb=create --resource=csr")
			s.kubectl("create clusterrolebinding NS --clusterrole=NS --user=NS")
			harness.Must(s.T, s.AwaitAllowed(
				s.T.Context(),
				s.Name,
				authorizationv1.ResourceAttributes{
					Verb:     "create",
					Group:    certificatesv1.GroupName,
					Resource: "certificatesigningrequests",
				},
			))
			s.Run("apiVersion: certificates.k8s.io/v1\nkind: CertificateSigningRequest\nmetadata: {name: "+s.Name+"}\n"+
				objects.ClientCSR(
					certificatesv1.KubeAPIServerClientKubeletSignerName,
				), "create", "--validate=false", "--as", s.Name, "-f", "-")
		},
		object: "certificatesigningrequest/NS",
		root:   "BindingMissing",
		says:   []string{"certificatesigningrequests:nodeclient"},
		advice: "create clusterrolebinding",
		fill:   []string{"NAME", "NS-nodeclient"},
	},
	"roles that aggregate each other": {
		stage: with(aggregate("a", "b"), aggregate("b", "a")), object: "clusterrole/NS-a",
		root: "Cycle", says: []string{"NS-a, NS-b, NS-a"}, advice: "aggregationRule",
	},
	"a token that was invalidated": {
		stage: func(s scene) {
			s.make("ServiceAccount/robot {}", "Secret/robot "+objects.TokenSecret("robot", ""))
			s.await("secret/robot", 0, "has a token of ServiceAccount robot")
			s.kubectl(
				"label secret robot kubernetes.io/legacy-token-invalid-since=2026-01-01 kubernetes.io/legacy-token-last-used=2025-01-01",
			)
		},
		after: func(s scene) { // or else the cleaner would invalidate it again
			used := s.Read("Secret/robot", `{.metadata.labels.kubernetes\.io/legacy-token-last-used}`)
			if day, err := time.Parse(time.DateOnly, used); err != nil || time.Since(day).Abs() > 25*time.Hour {
				s.T.Errorf("The token was last used on %q, and not today", used)
			}
		},
		object:   "secret/robot",
		root:     "Invalidated",
		says:     []string{"has refused it since 2026-01-01"},
		advice:   "label secret/robot",
		admin:    true,
		unlisted: true,
	},
}
