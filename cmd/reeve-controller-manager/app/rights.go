package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/reeve-k8s/reeve/staging/manager"
)

const reviewsAtOnce = 8

// need is some rules that a part of the daemon must have.
type need struct {
	part string
	// account is empty for the daemon's own identity.
	account, namespace string
	rules              rules
}

// needsOf returns the rights of a daemon in stock's place. bootstrapRoles are the API server's, by name.
func needsOf(plan manager.Plan, bootstrapRoles map[string]rules) []need {
	const daemon = "the daemon"
	needs := []need{{part: daemon, rules: rules{allow("list watch", "*", "*")}}}
	if election := plan.Election; election.LeaderElect {
		needs = append(needs, need{part: daemon, namespace: election.ResourceNamespace, rules: rules{
			allow("create", coordinationv1.GroupName, "leases"),
			named(election.ResourceName, allow("get update", coordinationv1.GroupName, "leases")),
		}})
	}
	if len(plan.Accounts) > 0 {
		needs = append(needs, need{part: daemon, namespace: metav1.NamespaceSystem, rules: rules{
			allow("create", core, "serviceaccounts", "serviceaccounts/token"),
		}})
	}
	for _, row := range plan.Controllers {
		writes := row.Rules.Write
		if len(writes) == 0 {
			writes = bootstrapRoles["system:controller:"+row.Account()]
		}
		needs = append(needs, need{part: row.Name, account: plan.Accounts[row.Name], rules: writes})
		if !row.InStock { // stock's controllers only list and watch as the daemon
			needs = append(needs, need{part: row.Name, rules: row.Rules.Read})
		}
	}
	return needs
}

// missingRights asks the authorizer, and returns a line for each part of the daemon that lacks something.
func missingRights(ctx context.Context, plan manager.Plan) ([]string, error) {
	plan.Config.QPS = -1
	client, err := kubernetes.NewForConfig(plan.Config)
	if err != nil {
		return nil, err
	}
	self, selfErr := client.AuthenticationV1().SelfSubjectReviews().
		Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	roles, err := client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
	if err = cmp.Or(selfErr, err); err != nil {
		return nil, err
	}
	byName := map[string]rules{}
	for _, role := range roles.Items {
		byName[role.Name] = role.Rules
	}

	needs := needsOf(plan, byName)
	var mu sync.Mutex
	var lines []string
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(reviewsAtOnce)
	for _, n := range needs {
		who := authorizationv1.SubjectAccessReviewSpec{
			User:   self.Status.UserInfo.Username,
			Groups: self.Status.UserInfo.Groups,
		}
		if n.account != "" {
			who.User = serviceaccount.MakeUsername(metav1.NamespaceSystem, n.account)
			who.Groups = append(serviceaccount.MakeGroupNames(metav1.NamespaceSystem), user.AllAuthenticated)
		}
		reviews.Go(func() error {
			refused, err := firstRefusal(ctx, client, who, n)
			mu.Lock()
			defer mu.Unlock()
			if refused != "" {
				lines = append(lines, fmt.Sprintf("%s, as %s, may not %s.", n.part, who.User, refused))
			}
			return err
		})
	}
	err = reviews.Wait()
	return slices.Sorted(slices.Values(lines)), err
}

func firstRefusal(
	ctx context.Context, client kubernetes.Interface, spec authorizationv1.SubjectAccessReviewSpec, n need,
) (string, error) {
	var singles []rbacv1.PolicyRule
	for _, rule := range n.rules {
		if len(rule.Resources) > 0 {
			singles = append(singles, validation.BreakdownRule(rule)...)
		}
	}
	for _, rule := range singles {
		resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: n.namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0],
			Resource: resource, Subresource: subresource, Name: strings.Join(rule.ResourceNames, ""),
		}
		review, err := client.AuthorizationV1().SubjectAccessReviews().
			Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		if err != nil {
			return "", err
		} else if !review.Status.Allowed {
			return rule.Verbs[0] + " " + rule.Resources[0], nil
		}
	}
	return "", nil
}
