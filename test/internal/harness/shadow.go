package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// canary is shadowed too, and nobody does its job. So it disagrees when it is given a Plant.
const canary = "plant-controller"

// Shadow is a process that only shadows.
type Shadow struct {
	*cluster.Process
	space Space
	mark  cluster.AuditMark
}

// StartShadow starts a shadow of controllers on c, as a user who has only their
// read roles and may list stock's mirror pods, and waits until it compares.
func (e *Env) StartShadow(tb testing.TB, c *cluster.Cluster, controllers []string, flags ...string) *Shadow {
	tb.Helper()
	controllers = append(slices.Clone(controllers), canary)
	s := &Shadow{space: (&Env{Cluster: c}).NewSpace(tb)}
	user := s.space.Name
	InstallCRDs(tb, c, Try(c.ReeveCRDs()).Must(tb))
	s.grantReading(user, controllers)

	s.mark = s.space.Mark(tb)
	kubeconfig := Try(c.WriteKubeconfig(c.URL(), user)).Must(tb)
	s.Process = Try(c.StartProcess(e.Program, append(slices.Clone(flags), "--kubeconfig="+kubeconfig, "--shadow="+strings.Join(controllers, ","))...)).Must(tb)
	tb.Cleanup(s.Kill)
	Must(tb, s.Await(tb.Context(), "it compares", func(context.Context) error {
		if have := strings.Count(s.Log(), `state="shadowing"`); have < len(controllers) {
			return fmt.Errorf("%d controllers do", have)
		}
		return nil
	}))
	return s
}

func (s *Shadow) grantReading(user string, controllers []string) {
	tb, c := s.space.T, s.space.Cluster
	tb.Helper()
	kubectl := func(args ...string) { Try(c.Kubectl(tb.Context(), "", args...)).Must(tb) }
	kubectl("apply", "-k", "build/manifests/rbac/base")
	kubectl("apply", "-k", "build/manifests/rbac/builtin/base")
	ctx, rbac := tb.Context(), c.Client.RbacV1()
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	// Any shadow takes its settings from stock's mirror pods, whether or not its controllers read pods.
	mirrorPods := metav1.ObjectMeta{Name: user + "-mirror-pods"}
	Try(rbac.Roles(metav1.NamespaceSystem).Create(ctx, &rbacv1.Role{
		ObjectMeta: mirrorPods,
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}}},
	}, metav1.CreateOptions{})).Must(tb)
	Try(rbac.RoleBindings(metav1.NamespaceSystem).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: mirrorPods, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: mirrorPods.Name},
	}, metav1.CreateOptions{})).Must(tb)
	for _, controller := range controllers {
		its := metav1.ListOptions{LabelSelector: "controller.reeve.dev/" + controller}
		reads := func(role string) bool { return strings.HasSuffix(role, ":read") || strings.HasSuffix(role, ":shadow") }
		for _, role := range Try(rbac.ClusterRoles().List(ctx, its)).Must(tb).Items {
			if binding := (&rbacv1.ClusterRoleBinding{Subjects: subjects}); reads(role.Name) {
				binding.GenerateName, binding.RoleRef = user, rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}
				Try(rbac.ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})).Must(tb)
			}
		}
		for _, role := range Try(rbac.Roles(metav1.NamespaceAll).List(ctx, its)).Must(tb).Items {
			if binding := (&rbacv1.RoleBinding{Subjects: subjects}); reads(role.Name) {
				binding.GenerateName, binding.RoleRef = user, rbacv1.RoleRef{Kind: "Role", Name: role.Name}
				Try(rbac.RoleBindings(role.Namespace).Create(ctx, binding, metav1.CreateOptions{})).Must(tb)
			}
		}
	}
	Must(tb, c.AwaitAllowed(tb.Context(), user, authorizationv1.ResourceAttributes{Verb: "watch", Group: "operator.fhivemind.io", Resource: "plants"}))
}

// AwaitText waits until it has printed text.
func (s *Shadow) AwaitText(tb testing.TB, text string) {
	tb.Helper()
	Must(tb, s.Await(context.WithoutCancel(tb.Context()), "it prints "+text, func(context.Context) error {
		if !strings.Contains(s.Log(), text) {
			return errors.New("it has not")
		}
		return nil
	}))
}

var disagreement = regexp.MustCompile(`(?m)^DISAGREES .*(\n    .*)*`)

// Conclude lets all that it wants now settle, stops it, and returns each
// disagreement that it has reported. It fails the test if it has tried to write.
// It can be called in a clean-up.
func (s *Shadow) Conclude(tb testing.TB) []string {
	tb.Helper()
	ctx, namespace := context.WithoutCancel(tb.Context()), s.space.Name
	Try(s.space.Kubectl(ctx, "", "--namespace", namespace, "apply", "-f", "docs/examples/plant.yaml")).Must(tb)
	s.AwaitText(tb, "DISAGREES "+canary+" would patch plants/status "+namespace)
	Must(tb, s.Signal(syscall.SIGTERM))
	if code := s.ExitCode(); code != 2 {
		tb.Errorf("With a disagreement standing, the shadow's status is %d:\n%s", code, s.Tail(60))
	}
	Try(s.space.Kubectl(ctx, "", "--namespace", namespace, "delete", "plants", "--all")).Must(tb)

	for _, request := range Try(s.space.RequestsSince(s.mark)).Must(tb) {
		reads := slices.Contains([]string{"get", "list", "watch"}, request.Verb) || request.Resource == "subjectaccessreviews"
		if request.User == namespace && (!reads || request.Code == http.StatusForbidden) {
			tb.Errorf("The shadow sent %s", request)
		}
	}
	return slices.DeleteFunc(disagreement.FindAllString(s.Log(), -1), func(found string) bool { return strings.HasPrefix(found, "DISAGREES "+canary) })
}

// WantAgreement concludes, and fails the test for each disagreement that no intended pattern matches.
func (s *Shadow) WantAgreement(tb testing.TB, intended ...*regexp.Regexp) {
	tb.Helper()
	for _, found := range s.Conclude(tb) {
		if !slices.ContainsFunc(intended, func(pattern *regexp.Regexp) bool { return pattern.MatchString(found) }) {
			tb.Errorf("The shadow %s", found)
		}
	}
	tb.Log(s.Log()[strings.LastIndex(s.Log(), "\nCONTROLLER "):])
}
