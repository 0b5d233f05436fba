package main

import (
	"fmt"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/reeve-k8s/reeve/staging/manager"
)

// objectMeta prints RBAC objects for people to review, with one line for each rule or subject.
type objectMeta struct {
	// With no namespace, a role or a binding is the cluster's.
	name, namespace string
	// users are the controllers that need the object. Each gives it a label.
	users manager.Table
	// aggregateTo names those of Kubernetes' roles that get a ClusterRole's rules.
	aggregateTo []string
}

func (m objectMeta) header(apiVersion, kind string) string {
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", apiVersion, kind, m.name)
	if m.namespace != "" {
		text += "  namespace: " + m.namespace + "\n"
	}
	var labels []string
	for _, row := range m.users {
		labels = append(labels, "controller.reeve.dev/"+row.Name+`: "true"`)
	}
	for _, role := range m.aggregateTo {
		labels = append(labels, "rbac.authorization.k8s.io/aggregate-to-"+role+`: "true"`)
	}
	if len(labels) > 0 {
		text += "  labels: {" + strings.Join(labels, ", ") + "}\n"
	}
	return text
}

func (m objectMeta) roleKind() string {
	if m.namespace == "" {
		return "ClusterRole"
	}
	return "Role"
}

func (m objectMeta) role(rules ...rbacv1.PolicyRule) string {
	var text strings.Builder
	text.WriteString(m.header(rbacv1.SchemeGroupVersion.String(), m.roleKind()) + "rules:\n")
	for _, rule := range rules {
		fmt.Fprintf(&text, "  - {apiGroups: %s, resources: %s, ", list(rule.APIGroups), list(rule.Resources))
		if len(rule.ResourceNames) > 0 {
			fmt.Fprintf(&text, "resourceNames: %s, ", list(rule.ResourceNames))
		}
		fmt.Fprintf(&text, "verbs: %s}\n", list(rule.Verbs))
	}
	return text.String()
}

// binding takes ServiceAccounts to be in kube-system.
func (m objectMeta) binding(role string, subjects ...rbacv1.Subject) string {
	var text strings.Builder
	text.WriteString(m.header(rbacv1.SchemeGroupVersion.String(), m.roleKind()+"Binding"))
	fmt.Fprintf(&text, "roleRef: {kind: %s, name: %q, apiGroup: %s}\nsubjects:\n", m.roleKind(), role, rbacv1.GroupName)
	for _, subject := range subjects {
		scope := "apiGroup: " + rbacv1.GroupName
		if subject.Kind == rbacv1.ServiceAccountKind {
			scope = "namespace: kube-system"
		}
		fmt.Fprintf(&text, "  - {kind: %s, name: %s, %s}\n", subject.Kind, subject.Name, scope)
	}
	return text.String()
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
