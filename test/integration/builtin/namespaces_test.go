package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	rootCA     = "ConfigMap/kube-root-ca.crt"
	rootCAData = `{.data.ca\.crt}`
)

func TestNamespaces(t *testing.T) {
	start(t, env.URL(), namespaces+",replicaset")
	env.InSpaces(t, map[string]func(harness.Space){"pods go first": podsGoFirst, "a refused delete": refusedDelete})
}

func podsGoFirst(s harness.Space) {
	self := "Namespace/" + s.Name
	s.Create("ReplicaSet/web", workload("web", "one", 3))
	s.Create("Pod/slow", "{metadata: {finalizers: [example.com/slow]}, spec: {containers: [{name: app, image: one}]}}")
	s.Create("ConfigMap/policy", "{}")
	harness.Try(s.Dynamic.Resource(scalable.Resource()).Namespace(s.Name).Create(s.T.Context(), scalable.New(s.Name, "sheep", 1), metav1.CreateOptions{})).
		Must(s.T)
	s.Delete(self)
	s.Await(
		self,
		condition("NamespaceContentRemaining", "message"),
		"Some resources are remaining: pods. has 1 resource instances",
	)
	s.Want(
		self,
		condition("NamespaceFinalizersRemaining", "message"),
		"Some content in the namespace has finalizers remaining: example.com/slow in 1 resource instances",
	)
	s.Want("ReplicaSet/web", condition("ReplicaFailure", "reason"), "")
	s.Want("ConfigMap/policy", "{.metadata.name}", "policy")

	s.Patch("Pod/slow", "metadata: {finalizers: null}")
	s.Await(self, "", harness.Absent)
	if left := s.Run("", "get", "configmaps,serviceaccounts,replicasets,events,herds", "-o", "name"); left != "" {
		s.T.Errorf("These are left: %s", left)
	}
}

func refusedDelete(s harness.Space) {
	self := "Namespace/" + s.Name
	s.Create("ConfigMap/precious", "{}")
	s.Create("Service/web", "spec: {ports: [{port: 80}]}")
	policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps], resourceNames: [precious]}]}
  validations: [{expression: "false", message: it is precious}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.Name)
	s.Run(policy, "apply", "-f", "-")
	harness.Eventually(s.T, func(ctx context.Context) error {
		if s.Client.CoreV1().
			ConfigMaps(s.Name).
			Delete(ctx, "precious", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}) ==
			nil {
			return errors.New("the policy is not in force")
		}
		return nil
	})
	s.Delete(self)
	s.Await(self, condition("NamespaceDeletionContentFailure", "reason"), "ContentDeletionFailed")
	s.Want("Service/web", "", harness.Absent)
	s.Run(policy, "delete", "-f", "-")
	s.Await(self, "", harness.Absent)
}

func TestAGroupThatIsDownHoldsBackOnlyTheLastStep(t *testing.T) {
	start(t, env.URL(), namespaces)
	s := env.NewSpace(t)
	self := "Namespace/" + s.Name
	s.Await(rootCA, "{.metadata.name}", "kube-root-ca.crt")
	env.Apply(t, `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.down.example.com}
spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}`)
	s.Delete(self)
	s.Await(self, condition("NamespaceDeletionDiscoveryFailure", "status"), "True")
	s.Want(rootCA, "", harness.Absent)
	s.WantSilence(s.Mark(t))
	s.Want(self, "{.spec.finalizers[*]}", "kubernetes")
	s.Run("", "delete", "apiservice", "v1.down.example.com")
	s.Await(self, "", harness.Absent)
}

func TestTheBundleMustFollowFromThePublishedOne(t *testing.T) {
	const publisher = "root-ca-certificate-publisher-controller"
	system := harness.Space{Env: &env, T: t, Name: "kube-system"}
	original := string(harness.Try(os.ReadFile(env.CAFile())).Must(t))
	stranger, _, err := certutil.GenerateSelfSignedCertKey("stranger", nil, nil)
	harness.Must(t, err)
	file := filepath.Join(t.TempDir(), "ca.crt")
	with := func(bundle string) *harness.Daemon {
		harness.Must(t, os.WriteFile(file, []byte(bundle), 0o600))
		// A file that has just lost a CA would have to stay the same for a minute.
		harness.Must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
		return env.Start(
			t,
			append(quickLease, "--use-service-account-credentials", "--controllers="+publisher, "--root-ca-file="+file)...)
	}
	publish := func(bundle string) {
		daemon := with(bundle)
		system.Await(rootCA, rootCAData, bundle)
		env.LetLeaderRun(t)
		daemon.Stop(t)
	}
	publish(original)

	mark := env.Mark(t)
	daemon := with(string(stranger))
	daemon.AwaitState(t, publisher, "failing", "shares no CA")
	harness.Must(t, os.WriteFile(file, []byte(strings.ReplaceAll(original, "\n", "\r\n")), 0o600))
	daemon.AwaitState(t, publisher, "running", "")
	system.WantSilence(mark)
	daemon.Stop(t)

	publish(original + string(stranger))
	publish(original)
}
