package main

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/reeve-k8s/reeve/staging/manager"
)

const readerComment = `# All that a person needs to try Reeve on a cluster without changing it: shadows, and kubectl reeve status,
# doctor, why and manifests. It reads no Secret.
`

// pluginRules are what kubectl reeve needs besides the controllers' read rules.
var pluginRules = []rbacv1.PolicyRule{
	// The core group is spelled out, since it has Secrets, and subresources with which a GET runs a command.
	rule("get list", "", "componentstatuses configmaps endpoints events limitranges namespaces nodes "+
		"persistentvolumeclaims persistentvolumes pods podtemplates replicationcontrollers resourcequotas services"),
	rule("get list watch", "", "serviceaccounts"),
	rule("get list", "apps autoscaling batch policy resource.k8s.io storage.k8s.io", "*"),
	rule("get list", "discovery.k8s.io gateway.networking.k8s.io networking.k8s.io", "*"),
	rule("get list", "admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io", "*"),
	rule("get list", "certificates.k8s.io coordination.k8s.io rbac.authorization.k8s.io", "*"),
	rule("get list", "flowcontrol.apiserver.k8s.io node.k8s.io scheduling.k8s.io storagemigration.k8s.io", "*"),
	rule("get list", "external.metrics.k8s.io metrics.k8s.io", "*"),
	rule("watch", "coordination.k8s.io", "leases"),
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
		if row.ShadowedOnlyByName {
			continue
		}
		reads := row.Rules.Read
		for _, namespace := range slices.Sorted(maps.Keys(row.Rules.ReadIn)) {
			reads = slices.Concat(reads, row.Rules.ReadIn[namespace])
		}
		for _, read := range reads {
			if slices.Contains(read.APIGroups, "controlplane.cluster.x-k8s.io") {
				continue // a control plane's spec can hold files and passwords
			}
			if covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{read}); !covered {
				rules = append(rules, read)
			}
		}
	}
	return readerComment + objectMeta{name: "reeve:reader"}.role(rules...)
}
