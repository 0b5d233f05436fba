package clusterroleaggregation

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// role has one label, a selector for each of some labels, and a rule for each of some lists of verbs.
func role(name, label, selects, verbs string) *rbacv1.ClusterRole {
	r := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"into": label}}, AggregationRule: &rbacv1.AggregationRule{}}
	for value := range strings.FieldsSeq(selects) {
		r.AggregationRule.ClusterRoleSelectors = append(r.AggregationRule.ClusterRoleSelectors, metav1.LabelSelector{MatchLabels: labels.Set{"into": value}})
	}
	for list := range strings.FieldsSeq(verbs) {
		r.Rules = append(r.Rules, rbacv1.PolicyRule{Verbs: strings.Split(list, ",")})
	}
	return r
}

func TestAggregation(t *testing.T) {
	type roles = []*rbacv1.ClusterRole
	for name, test := range map[string]struct {
		// The first is the aggregate.
		roles        roles
		rules, cycle string
		invalid      bool
	}{
		"by selector, and then by name":  {roles: roles{role("top", "", "y x", ""), role("c", "y", "", "3"), role("a", "x", "", "1"), role("b", "y", "", "2 0")}, rules: "2 0 3 1"},
		"only exact duplicates go":       {roles: roles{role("top", "", "x x", ""), role("a", "x", "", "get,list list,get"), role("b", "x", "", "get,list get")}, rules: "get,list list,get get"},
		"not its own rules":              {roles: roles{role("top", "x", "x", "own"), role("a", "x", "", "get")}, rules: "get"},
		"an aggregate's stored rules":    {roles: roles{role("top", "", "x", ""), role("a", "x", "y", "stored"), role("b", "y", "", "new")}, rules: "stored"},
		"no match":                       {roles: roles{role("top", "", "x", "old")}},
		"a cycle":                        {roles: roles{role("top", "z", "x", ""), role("a", "x", "y", "get"), role("b", "y", "z", "")}, rules: "get", cycle: "top a b top"},
		"a cycle that it is no part of":  {roles: roles{role("top", "", "x", ""), role("a", "x", "y", ""), role("b", "y", "x", "")}},
		"a selector that cannot be used": {roles: roles{role("top", "", "x no!", ""), role("a", "x", "", "get")}, invalid: true},
	} {
		find := func(selector labels.Selector) roles {
			return slices.DeleteFunc(slices.Clone(test.roles), func(r *rbacv1.ClusterRole) bool { return !selector.Matches(labels.Set(r.Labels)) })
		}
		sources, err := Sources(test.roles[0], find)
		var rules []string
		for _, rule := range Rules(sources) {
			rules = append(rules, strings.Join(rule.Verbs, ","))
		}
		if cycle := Cycle(test.roles[0], find); strings.Join(rules, " ") != test.rules || strings.Join(cycle, " ") != test.cycle || (err != nil) != test.invalid {
			t.Errorf("%s: the rules are %q, and the cycle %q (%v)", name, rules, cycle, err)
		}
	}
}
