package main

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/reeve-k8s/reeve/staging/manager"
)

const readerComment = `# All that a person needs to try Reeve on a cluster without changing it: a shadow of the built-in controllers,
# and kubectl reeve status, doctor and manifests. It reads no Secret, and only one ConfigMap in each namespace.
`

// pluginRules are what kubectl reeve needs besides the built-in controllers' read rules.
var pluginRules = []rbacv1.PolicyRule{
	rule("get list watch", "", "serviceaccounts"),
	rule("get list watch", "coordination.k8s.io", "leases"),
	rule("get list", "apiextensions.k8s.io", "customresourcedefinitions"),
	rule("list", "admissionregistration.k8s.io", "mutatingwebhookconfigurations validatingwebhookconfigurations"),
	rule("get", "flowcontrol.apiserver.k8s.io", "flowschemas"),
	rule("get list", rbacv1.GroupName, "clusterroles clusterrolebindings rolebindings"),
	rule("get list", "networking.k8s.io", "ingresses"),
	rule("get list", "agones.dev midonet.org operator.fhivemind.io reeve.dev",
		"gameservers translations plants noderepairpolicies noderepairs"),
	rule("list", "cert-manager.io", "certificates"),
	rule("create", "authorization.k8s.io", "subjectaccessreviews"), // a review stores nothing
}

func rule(verbs, groups, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		Verbs:     strings.Fields(verbs),
		APIGroups: strings.Split(groups, " "),
		Resources: strings.Fields(resources),
	}
}

func readerRole(rows manager.Table) string {
	rules := slices.Clone(pluginRules)
	for _, row := range rows {
		if !row.InStock || row.ShadowedOnlyByName {
			continue
		}
		reads := row.Rules.Read
		for _, namespace := range slices.Sorted(maps.Keys(row.Rules.ReadIn)) {
			reads = slices.Concat(reads, row.Rules.ReadIn[namespace])
		}
		for _, read := range reads {
			if covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{read}); !covered {
				rules = append(rules, read)
			}
		}
	}
	return readerComment + objectMeta{name: "reeve:reader"}.role(rules...)
}
