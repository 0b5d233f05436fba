package clusterwide

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// newRoleHistory has two levels of aggregates. It has no cycle, whose outcome would depend on the order of syncs.
func newRoleHistory(random *rand.Rand) (rounds [][]step) {
	source := func() string {
		var rules []string
		for range random.IntN(4) {
			rules = append(rules, fmt.Sprintf("{apiGroups: [''], resources: [%s], verbs: [%s]}", harness.Pick(random, "a", "b", "a, b"), harness.Pick(random, "get", "get, list", "list, get")))
		}
		return fmt.Sprintf("{metadata: {labels: {$NS: %s}}, rules: [%s]}", harness.Pick(random, "a", "b", "c"), strings.Join(rules, ","))
	}
	aggregate := func(label string, values ...string) string {
		return fmt.Sprintf("{metadata: {labels: {$NS: %s}}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {$NS: %s}}, {matchExpressions: [{key: $NS, operator: In, values: [%s, %s]}]}]}}",
			label, harness.Pick(random, values...), harness.Pick(random, values...), harness.Pick(random, values...))
	}
	write := create
	for round := range 4 {
		var steps []step
		for _, i := range random.Perm(6)[min(round, 1)*3:] {
			steps = append(steps, write(fmt.Sprint("ClusterRole/$NS-source-", i), source()))
		}
		steps = append(steps,
			write("ClusterRole/$NS-middle", aggregate("middle", "a", "b", "c", "none")), write("ClusterRole/$NS-top", aggregate("top", "a", "middle", "middle", "top")),
			write("ClusterRole/$NS-by-hand", "{aggregationRule: {clusterRoleSelectors: [{matchLabels: {$NS: none}}]}, rules: [{nonResourceURLs: [/a], verbs: [get]}]}"),
			write("ClusterRole/$NS-round", fmt.Sprintf("{metadata: {labels: {$NS: round}}, rules: [{nonResourceURLs: [/%d], verbs: [get]}]}", round)),
			write("ClusterRole/$NS-witness", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {$NS: round}}]}"))
		rounds, write = append(rounds, steps), func(object, fields string) step { return patch(object, fields) }
	}
	return rounds
}

func observeRoles(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, role := range list.Items {
		if strings.HasPrefix(role.Name, on.Namespace) || role.AggregationRule != nil && !strings.HasPrefix(role.Name, "seed-") {
			all[role.Name] = fmt.Sprint(role.Rules)
		}
	}
	if all[on.Namespace+"-witness"] != all[on.Namespace+"-round"] {
		return nil, errors.New("the round has no answer")
	}
	return all, nil
}

func newPolicyHistory(random *rand.Rand) [][]step {
	spec := func() string {
		expression := func() string {
			return harness.Pick(random, "has(object.metadata.name)", "object.spec.replicas > 1", "object.spec.replicas > 'a'", "object.data.a == 'b'", "params.data.a == 1", "object.nothing")
		}
		return fmt.Sprintf(`spec: {paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "%s"}, {expression: "true == (%s)"}],
			matchConstraints: {resourceRules: [{operations: [CREATE], apiVersions: [v1], apiGroups: %s}]}}`, "true == ("+expression()+")", expression(),
			harness.Pick(random, "[apps], resources: [deployments]", "[''], resources: [configmaps, secrets]", "[''], resources: ['*']", "[example.com], resources: [unserved]"))
	}
	var first, second []step
	for i := range 5 {
		name := fmt.Sprint("ValidatingAdmissionPolicy/$NS-", i)
		first, second = append(first, create(name, spec())), append(second, patch(name, spec()))
	}
	return [][]step{first, second}
}

// observePolicies leaves out the text of warnings, which varies between releases of CEL.
func observePolicies(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, policy := range list.Items {
		if !strings.HasPrefix(policy.Name, on.Namespace) {
			continue
		} else if policy.Status.ObservedGeneration != policy.Generation {
			return nil, fmt.Errorf("%s is not checked", policy.Name)
		}
		all[policy.Name] = fmt.Sprint("checked: ", policy.Status.TypeChecking != nil)
		if policy.Status.TypeChecking != nil {
			for _, warning := range policy.Status.TypeChecking.ExpressionWarnings {
				all[policy.Name] += " " + warning.FieldRef
			}
		}
	}
	return all, nil
}
