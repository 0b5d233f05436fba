package harness

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Mutate has a real webhook apply a JSON patch, written as YAML, to each create
// and update of a resource here. It repeats probe, which must make such a write,
// until the webhook is in force. It lasts until remove, or the test's end.
func (s Space) Mutate(resource, patch string, probe func()) (remove func()) {
	s.T.Helper()
	response := admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: Try(yaml.YAMLToJSON([]byte(patch))).Must(s.T)}
	return s.admit(resource, response, probe)
}

// Refuse is Mutate with a webhook that denies each write.
func (s Space) Refuse(resource, message string, probe func()) (remove func()) {
	s.T.Helper()
	return s.admit(resource, admissionv1.AdmissionResponse{Result: &metav1.Status{Message: message}}, probe)
}

func (s Space) admit(resource string, response admissionv1.AdmissionResponse, probe func()) (remove func()) {
	s.T.Helper()
	var called atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(req.Body).Decode(&review) == nil {
			called.Store(true)
			review.Response = response.DeepCopy()
			review.Response.UID = review.Request.UID
			_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{Try(tls.LoadX509KeyPair(s.ServingCertFile(), s.ServingKeyFile())).Must(s.T)}}
	server.StartTLS()
	s.T.Cleanup(server.Close)

	configurations := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	created := Try(configurations.Create(s.T.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: s.Name + "-"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:                    "test.reeve.dev",
			ClientConfig:            registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: Try(os.ReadFile(s.CAFile())).Must(s.T)},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Name}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
			}},
		}},
	}, metav1.CreateOptions{})).Must(s.T)
	remove = sync.OnceFunc(func() {
		Must(s.T, configurations.Delete(context.WithoutCancel(s.T.Context()), created.Name, metav1.DeleteOptions{}))
	})
	s.T.Cleanup(remove)
	Eventually(s.T, func(context.Context) error {
		if probe(); !called.Load() {
			return errors.New("the webhook has not been called")
		}
		return nil
	})
	return remove
}

// DryRun returns a probe that tries a kubectl command, and ignores the result.
func (s Space) DryRun(command string) func() {
	return func() {
		_, _ = s.Kubectl(s.T.Context(), "", append(strings.Fields(command), "--dry-run=server", "--namespace", s.Name)...)
	}
}
