package validatingadmissionpolicystatus

import (
	"errors"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// schemas gives each kind one field, or fails.
type schemas struct{ err error }

func (s schemas) ResolveSchema(schema.GroupVersionKind) (*spec.Schema, error) {
	return new(spec.Schema).Typed("object", "").SetProperty("immutable", *spec.BoolProperty()), s.err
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
		policy := &admissionregistrationv1.ValidatingAdmissionPolicy{}
		policy.Spec.Validations = []admissionregistrationv1.Validation{{Expression: test.expression}}
		policy.Spec.MatchConstraints = &admissionregistrationv1.MatchResources{ResourceRules: make([]admissionregistrationv1.NamedRuleWithOperations, 1)}
		policy.Spec.MatchConstraints.ResourceRules[0].Rule = admissionregistrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}}
		warnings, err := New(Config{Schemas: schemas{test.err}, Mapper: mapper}).check(policy, mapper)
		if len(warnings) != test.warnings || (err != nil) != test.retried {
			t.Errorf("%s: the warnings are %v (%v)", name, warnings, err)
		}
	}
}
