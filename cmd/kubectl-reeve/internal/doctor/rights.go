package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

const accountPrefix = "system:serviceaccount:"

// right is one thing that one user must be allowed.
type right struct {
	user                                   string
	namespace, verb, group, resource, name string
}

func (r right) String() string {
	return strings.TrimSpace(r.verb + " " + r.resource + " " + r.name)
}

// gap is what the daemon or some controllers lack.
type gap struct {
	users controllers.Set
	lacks []string
}

// rights asks the authorizer about all that the shipped roles grant, so roles of the user's own making pass too.
func (e *exam) rights(ctx context.Context) ([]Finding, error) {
	roles := install.Roles
	if e.inPlace {
		roles = install.InPlaceRoles
	}
	objects, err := roles(e.chosen, e.serviceAccounts)
	if err != nil {
		return nil, err
	}
	var all gap
	var daemon []string
	for _, obj := range objects {
		lacks, err := e.lacks(ctx, obj, objects)
		if err != nil {
			return nil, err
		}
		users := install.Users(obj, e.chosen)
		if len(users) == 0 {
			daemon = append(daemon, lacks...)
		} else if len(lacks) > 0 {
			all.users = e.chosen.Where(func(row controllers.Row) bool { return users.Has(row.Name) || all.users.Has(row.Name) })
			all.lacks = append(all.lacks, lacks...)
		}
	}
	var findings []Finding
	if len(daemon) > 0 {
		findings = append(findings, found(Error, "rights-missing", "rights are missing for the daemon, as %s: %s", e.user, text.Few(distinct(daemon))).fix("%s", e.reapply(e.chosen)))
	}
	if len(all.lacks) > 0 {
		findings = append(findings, found(Error, "rights-missing", "rights are missing for %s: %s", text.Few(all.users.Names()), text.Few(distinct(all.lacks))).fix("%s", e.reapply(all.users)))
	}
	return findings, nil
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// lacks returns what is missing of one shipped object's effect.
func (e *exam) lacks(ctx context.Context, obj *install.Object, shipped []*install.Object) ([]string, error) {
	// The daemon's own account matters only in a pod, and then --daemon-user names it.
	if obj.GetKind() == rbacv1.ServiceAccountKind && (obj.GetName() != install.DaemonUser || e.user == accountPrefix+obj.GetNamespace()+":"+install.DaemonUser) {
		account, err := kube.Optional(e.CoreV1().ServiceAccounts(obj.GetNamespace()).Get(ctx, obj.GetName(), metav1.GetOptions{}))
		if account == nil {
			return []string{"ServiceAccount " + obj.GetName()}, err
		}
	}
	if obj.GetKind() == "FlowSchema" {
		schema, err := kube.Optional(e.FlowcontrolV1().FlowSchemas().Get(ctx, obj.GetName(), metav1.GetOptions{}))
		if schema == nil {
			return []string{"FlowSchema " + obj.GetName()}, err
		}
	}
	if !strings.HasSuffix(obj.GetKind(), "RoleBinding") {
		return nil, nil
	}
	binding, err := kube.Typed[rbacv1.RoleBinding](obj)
	if err != nil {
		return nil, err
	}
	rules, err := e.rulesOf(ctx, binding.RoleRef, binding.Namespace, shipped)
	if err != nil {
		return nil, err
	}
	user := e.user
	if subject := binding.Subjects[0]; subject.Name != install.DaemonUser && subject.Name != install.StockUser {
		user = accountPrefix + subject.Namespace + ":" + subject.Name
	}
	refused, err := kube.Each(ctx, expand(user, binding.Namespace, rules), e.refusal)
	return slices.DeleteFunc(refused, func(words string) bool { return words == "" }), err
}

// rulesOf reads a role from the manifests or, if it is one of stock's, from the cluster.
func (e *exam) rulesOf(ctx context.Context, ref rbacv1.RoleRef, namespace string, shipped []*install.Object) ([]rbacv1.PolicyRule, error) {
	var role *rbacv1.ClusterRole
	var err error
	isIt := func(obj *install.Object) bool {
		return obj.GetKind() == ref.Kind && obj.GetName() == ref.Name && (ref.Kind != "Role" || obj.GetNamespace() == namespace)
	}
	if i := slices.IndexFunc(shipped, isIt); i >= 0 {
		role, err = kube.Typed[rbacv1.ClusterRole](shipped[i])
	} else {
		role, err = e.RbacV1().ClusterRoles().Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("reading role %s: %w", ref.Name, err)
	}
	return role.Rules, nil
}

func expand(user, namespace string, rules []rbacv1.PolicyRule) []right {
	var rights []right
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					for _, name := range names {
						rights = append(rights, right{user, namespace, verb, group, resource, name})
					}
				}
			}
		}
	}
	return rights
}

// refusal returns the right in words if it is refused, and otherwise "".
func (e *exam) refusal(ctx context.Context, r right) (string, error) {
	groups := []string{"system:authenticated"}
	if account, isAccount := strings.CutPrefix(r.user, accountPrefix); isAccount {
		namespace, _, _ := strings.Cut(account, ":")
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	resource, subresource, _ := strings.Cut(r.resource, "/")
	review, err := e.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: r.user, Groups: groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: r.namespace, Verb: r.verb, Group: r.group, Resource: resource, Subresource: subresource, Name: r.name},
	}}, metav1.CreateOptions{})
	if err != nil || review.Status.Allowed {
		return "", err
	}
	return r.String(), nil
}
