package contract

import (
	"errors"
	"fmt"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
)

func init() {
	const granted = "ClusterRole/$NS {.rules[*].resources[0]}"
	source := func(s contract.Space, name, label string) {
		s.Create("ClusterRole/$NS-"+name, fmt.Sprintf("{metadata: {labels: {%s: $NS}}, rules: [{apiGroups: [''], resources: [%s], verbs: [get]}]}", label, name))
	}
	scenarios = append(scenarios, contract.Scenario{
		Controller: "clusterrole-aggregation-controller",
		Kinds:      []string{"ClusterRole"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				source(s, "secrets", "other")
				source(s, "pods", "into")
				s.Create("ClusterRole/$NS", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: $NS}}]}")
			},
			Want: contract.Want{granted: "pods"},
		}, {
			Do:   func(s contract.Space) { source(s, "nodes", "into") },
			Want: contract.Want{granted: "nodes pods"},
		}, {
			Do: func(s contract.Space) {
				s.Delete("ClusterRole/$NS-pods")
				s.Patch("ClusterRole/$NS-nodes", "metadata: {labels: null}")
			},
			Want: contract.Want{granted: ""},
		}},
		Invariants: map[string]contract.Invariant{
			"no rule comes from a role that is not selected": contract.OnWrite(func(_ contract.State, _, role *rbacv1.ClusterRole) error {
				if role != nil && role.AggregationRule != nil && slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return rule.Resources[0] == "secrets" }) {
					return errors.New("it grants Secrets")
				}
				return nil
			}),
		},
	})
}

func init() {
	const policy = "ValidatingAdmissionPolicy/$NS"
	const status = policy + " {.status.observedGeneration}:{.status.typeChecking.expressionWarnings[*].fieldRef}"
	scenarios = append(scenarios, contract.Scenario{
		Controller: "validatingadmissionpolicy-status-controller",
		Kinds:      []string{"ValidatingAdmissionPolicy"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Create(policy, `spec: {validations: [{expression: object.spec.minAvailble > 0}],
					matchConstraints: {resourceRules: [{apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets], operations: [CREATE]}]}}`)
			},
			Want: contract.Want{status: `1:spec\.validations\[0\]\.expression`},
		}, {
			Do: func(s contract.Space) {
				s.Patch(policy, "spec: {validations: [{expression: has(object.spec.selector)}]}")
			},
			Want: contract.Want{status: "2:"},
		}},
		Invariants: map[string]contract.Invariant{
			"the warnings are those of the observed generation": contract.OnWrite(func(_ contract.State, _, policy *admissionregistrationv1.ValidatingAdmissionPolicy) error {
				if policy == nil || policy.Status.TypeChecking == nil {
					return nil
				}
				if warnings := policy.Status.TypeChecking.ExpressionWarnings; (len(warnings) > 0) != (policy.Status.ObservedGeneration == 1) {
					return fmt.Errorf("generation %d has the warnings %v", policy.Status.ObservedGeneration, warnings)
				}
				return nil
			}),
		},
	})
}
