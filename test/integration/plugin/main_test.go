// Package plugin tests kubectl reeve as a user runs it, on a cluster that has none of Reeve's roles until it prints them.
package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	fine = iota
	trouble
	noAnswer
)

// quickExit spares each short run the second for which the race detector lingers.
const quickExit = "GORACE=atexit_sleep_ms=0"

var (
	env     harness.Env
	program string
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	c, err := cluster.Start(ctx)
	if err == nil {
		var daemonErr, pluginErr error
		env.Cluster = c
		env.Program, daemonErr = cluster.BuildReeve(ctx, c.Dir, "-race")
		program, pluginErr = cluster.Build(ctx, c.Dir, "./cmd/kubectl-reeve", "-race")
		// Early, since the API server's check of owner references is slow to learn a kind.
		crds, crdErr := c.ReeveCRDs()
		if err = errors.Join(daemonErr, pluginErr, crdErr, c.InstallCRDs(ctx, crds+"\n---\n"+objects.GameServer.CRD())); err == nil {
			m.Run()
		}
		err = errors.Join(err, c.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// result is how one run of the plugin ended.
type result struct {
	command, stdout, stderr string
	code                    int
}

// reeve runs the plugin as the administrator. Its arguments hold no spaces.
func reeve(tb testing.TB, arguments string) result {
	tb.Helper()
	return run(tb, program, strings.Fields(arguments)...)
}

func run(tb testing.TB, path string, args ...string) result {
	tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), path, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(os.Environ(), quickExit, "KUBECONFIG="+env.Kubeconfig, "KUBECACHEDIR="+env.Dir+"/kubectl-cache", "KUBERC=off",
		"PATH="+strings.Join([]string{env.Dir, env.Programs, os.Getenv("PATH")}, string(os.PathListSeparator)))
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		harness.Must(tb, err)
	}
	return result{strings.Join(args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// check wants an exit code and some texts, in which line ends and indentation count as one space. A text after ! must be absent.
func (r result) check(code int, texts ...string) error {
	printed := strings.Join(strings.Fields(r.stdout+r.stderr), " ")
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(printed, text) == absent {
			return fmt.Errorf("%s: %q should be there: %t\n%s%s", r.command, text, !absent, r.stdout, r.stderr)
		}
	}
	if r.code != code {
		return fmt.Errorf("%s: want exit code %d, have %d\n%s%s", r.command, code, r.code, r.stdout, r.stderr)
	}
	return nil
}

func (r result) want(tb testing.TB, code int, texts ...string) result {
	tb.Helper()
	harness.Must(tb, r.check(code, texts...))
	return r
}

func decode[T any](tb testing.TB, r result) (value T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		tb.Fatalf("%s: %v\n%s%s", r.command, err, r.stdout, r.stderr)
	}
	return value
}

// await repeats a command until check passes.
func await(tb testing.TB, arguments string, code int, texts ...string) {
	tb.Helper()
	var r result
	harness.Eventually(tb, func(context.Context) error { r = reeve(tb, arguments); return r.check(code, texts...) })
	tb.Logf("$ kubectl reeve %s\n%s%s", arguments, r.stdout, r.stderr)
}

// why is await in a namespace, which is NS in texts.
func why(s harness.Space, object string, code int, texts ...string) {
	s.T.Helper()
	for i := range texts {
		texts[i] = strings.ReplaceAll(texts[i], "NS", s.Name)
	}
	await(s.T, "why -n "+s.Name+" "+object, code, texts...)
}

func kubectl(tb testing.TB, stdin, arguments string) string {
	tb.Helper()
	return harness.Try(env.Kubectl(context.WithoutCancel(tb.Context()), stdin, strings.Fields(arguments)...)).Must(tb)
}

// install applies what manifests prints. The roles go when the test ends.
func install(tb testing.TB, arguments string) {
	tb.Helper()
	tb.Cleanup(func() { uninstall(tb) })
	kubectl(tb, reeve(tb, "manifests "+arguments).want(tb, fine).stdout, "apply --server-side --validate=false -f -")
}

func uninstall(tb testing.TB) {
	tb.Helper()
	ctx, rbac, now := context.WithoutCancel(tb.Context()), env.Client.RbacV1(), metav1.DeleteOptions{}
	ours := func(name string) bool { return strings.HasPrefix(name, "reeve:") }
	for _, binding := range harness.Try(rbac.ClusterRoleBindings().List(ctx, metav1.ListOptions{})).Must(tb).Items {
		if ours(binding.Name) {
			harness.Must(tb, rbac.ClusterRoleBindings().Delete(ctx, binding.Name, now))
		}
	}
	for _, binding := range harness.Try(rbac.RoleBindings("").List(ctx, metav1.ListOptions{})).Must(tb).Items {
		if ours(binding.Name) {
			harness.Must(tb, rbac.RoleBindings(binding.Namespace).Delete(ctx, binding.Name, now))
		}
	}
	unbuilt := metav1.ListOptions{LabelSelector: "!kubernetes.io/bootstrapping"}
	harness.Must(tb, errors.Join(
		rbac.ClusterRoles().DeleteCollection(ctx, now, unbuilt),
		rbac.Roles(metav1.NamespaceSystem).DeleteCollection(ctx, now, unbuilt),
		rbac.Roles("kube-node-lease").DeleteCollection(ctx, now, unbuilt),
		env.Client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).DeleteCollection(ctx, now, metav1.ListOptions{}),
		env.Client.CoordinationV1().Leases(metav1.NamespaceSystem).DeleteCollection(ctx, now, metav1.ListOptions{LabelSelector: status.Label}),
	))
}

// start waits until the authorizer has seen a binding that is newer than all of Reeve's, and starts the daemon.
func start(tb testing.TB, variables []string, flags ...string) *harness.Daemon {
	tb.Helper()
	user := "witness-" + string(uuid.NewUUID())
	harness.Try(env.Client.RbacV1().ClusterRoleBindings().Create(tb.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:node-proxier"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}, metav1.CreateOptions{})).Must(tb)
	harness.Must(tb, env.AwaitAllowed(tb.Context(), user, authorizationv1.ResourceAttributes{Verb: "list", Resource: "services"}))
	return env.StartWith(tb, append(variables, quickExit), append(flags, "--leader-elect-retry-period=300ms")...)
}

// createNode makes a ready Node of a pool, until the test ends.
func createNode(s harness.Space, name string) {
	s.T.Helper()
	harness.Must(s.T, objects.RegisterMachine(s.T.Context(), s.Client, name, "", s.Name))
	s.T.Cleanup(func() {
		_ = s.Client.CoreV1().Nodes().Delete(context.WithoutCancel(s.T.Context()), name, metav1.DeleteOptions{})
	}) // a test may have done so
}
