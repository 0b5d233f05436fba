package clusterroleaggregation

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Finder returns, in any order, the ClusterRoles that a selector matches.
type Finder func(labels.Selector) []*rbacv1.ClusterRole

// Sources returns the roles whose rules an aggregate takes: selector by selector, and by name within each.
// That order is part of the result, and any other would rewrite admin, edit and view.
func Sources(role *rbacv1.ClusterRole, find Finder) ([]*rbacv1.ClusterRole, error) {
	if role.AggregationRule == nil {
		return nil, nil
	}
	var sources []*rbacv1.ClusterRole
	for i := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&role.AggregationRule.ClusterRoleSelectors[i])
		if err != nil {
			return nil, fmt.Errorf("aggregationRule.clusterRoleSelectors[%d]: %w", i, err)
		}
		byName := func(a, b *rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) }
		sources = append(sources, slices.SortedFunc(slices.Values(find(selector)), byName)...)
	}
	return slices.DeleteFunc(sources, func(source *rbacv1.ClusterRole) bool { return source.Name == role.Name }), nil
}

// Rules returns the stored rules of sources, in order, without exact duplicates.
func Rules(sources []*rbacv1.ClusterRole) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	seen := sets.New[string]()
	for _, source := range sources {
		for _, rule := range source.Rules {
			text := fmt.Sprintf("%q", [][]string{
				rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs,
			})
			if !seen.Has(text) {
				seen.Insert(text)
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func sameRules(a, b []rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(a, b) }

// Cycle returns a path of names from a role back to itself, or nil. A rule that is withdrawn circulates in it for ever.
func Cycle(role *rbacv1.ClusterRole, find Finder) []string {
	visited := sets.New[string]()
	var search func(from *rbacv1.ClusterRole) []string
	search = func(from *rbacv1.ClusterRole) []string {
		sources, _ := Sources(from, find) // a role with an invalid selector takes nothing
		for _, source := range sources {
			if source.Name == role.Name {
				return []string{from.Name, role.Name}
			}
			if !visited.Has(source.Name) {
				visited.Insert(source.Name)
				if rest := search(source); rest != nil {
					return append([]string{from.Name}, rest...)
				}
			}
		}
		return nil
	}
	return search(role)
}
