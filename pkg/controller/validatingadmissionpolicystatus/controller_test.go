package validatingadmissionpolicystatus

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// schemas gives each kind one field, or fails.
type schemas struct{ err error }

func (s schemas) ResolveSchema(schema.GroupVersionKind) (*spec.Schema, error) {
	return new(spec.Schema).Typed("object", "").SetProperty("immutable", *spec.BoolProperty()), s.err
}

func configMapPolicy(expression string) *admissionregistrationv1.ValidatingAdmissionPolicy {
	policy := &admissionregistrationv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: "a", Generation: 1}}
	policy.Spec.Validations = []admissionregistrationv1.Validation{{Expression: expression}}
	policy.Spec.MatchConstraints = &admissionregistrationv1.MatchResources{ResourceRules: make([]admissionregistrationv1.NamedRuleWithOperations, 1)}
	policy.Spec.MatchConstraints.ResourceRules[0].Rule = admissionregistrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}}
	return policy
}

func TestCheck(t *testing.T) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	for name, test := range map[string]struct {
		expression string
		err        error
		warnings   int
		retried    bool
	}{
		"a known field":                   {expression: "object.immutable"},
		"a misspelt one":                  {expression: "object.imutable", warnings: 1},
		"a kind with no schema":           {expression: "object.imutable", err: resolver.ErrSchemaNotFound},
		"a schema that cannot be fetched": {expression: "object.imutable", err: errors.New("connection refused"), retried: true},
	} {
		policy := configMapPolicy(test.expression)
		warnings, err := New(Config{Schemas: schemas{test.err}, Mapper: mapper}).check(policy, mapper)
		if len(warnings) != test.warnings || (err != nil) != test.retried {
			t.Errorf("%s: the warnings are %v (%v)", name, warnings, err)
		}
	}
}

// lateMapper knows nothing before a time.
type lateMapper struct {
	meta.RESTMapper
	from time.Time
}

func (m lateMapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	if time.Now().Before(m.from) {
		return nil, &meta.NoResourceMatchError{PartialResource: resource}
	}
	return m.RESTMapper.KindsFor(resource)
}

// A status is written once for each generation, so one from before discovery shows the CRD would stay wrong.
func TestAPolicyWaitsForItsResource(t *testing.T) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	for _, test := range []struct {
		knownAfter, writtenAfter time.Duration
		warns                    bool
	}{{0, 0, true}, {time.Second, discoveryLag, true}, {time.Hour, discoveryLag, false}} {
		synctest.Test(t, func(t *testing.T) {
			client, written := fake.NewSimpleClientset(configMapPolicy("object.imutable")), make(chan string)
			client.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
				written <- string(action.(clienttesting.PatchAction).GetPatch())
				return true, nil, nil
			})
			policies, start := admissioninformers.NewTypedValidatingAdmissionPolicyInformer(client, 0, nil), time.Now()
			go policies.RunWithContext(t.Context())
			c := New(Config{
				Client: client.AdmissionregistrationV1().ValidatingAdmissionPolicies(), Policies: policies,
				Schemas: schemas{}, Mapper: lateMapper{mapper, start.Add(test.knownAfter)}, Workers: 1,
			})
			go func() { _ = c.Run(t.Context()) }()
			select {
			case status := <-written:
				if took := time.Since(start); took != test.writtenAfter || strings.Contains(status, "imutable") != test.warns {
					t.Errorf("%+v: after %s it writes %s", test, took, status)
				}
			case <-time.After(time.Minute):
				t.Errorf("%+v: it writes nothing", test)
			}
		})
	}
}
