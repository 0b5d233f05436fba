package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestNoAnswerIsOneLine(t *testing.T) {
	stranger := " --kubeconfig=" + harness.Try(env.WriteKubeconfig(env.URL(), "stranger")).Must(t)
	nowhere := " --server=https://127.0.0.1:" + harness.Try(cluster.FreePort(t.Context())).Must(t)
	for arguments, want := range map[string]string{
		"why node/n9":                       `there is no node "n9"`,
		"why -n shop pdb/web":               `there is no poddisruptionbudget "web" in namespace "shop"`,
		"why nr/x":                          `there is no noderepair "x"`,
		"why secret/x":                      `there is no secret "x"`,
		"why gadget/x":                      `the cluster has no kind "gadget"`,
		"why -A pod/x":                      "takes no object",
		"why -n shoq":                       `there is no namespace "shoq"`,
		"why -A" + nowhere:                  "cannot reach the API server",
		"why node":                          "KIND/NAME",
		"why node/n9" + stranger:            `you lack a right: nodes "n9" is forbidden: User "stranger" cannot get resource "nodes"`,
		"status" + stranger:                 `cannot list resource "leases"`,
		"doctor" + stranger:                 "you lack a right",
		"repairs pause" + stranger:          `cannot list resource "noderepairpolicies"`,
		"status" + nowhere:                  "cannot reach the API server",
		"status --context=other":            `context "other" does not exist`,
		"status -o wide":                    "use json or yaml",
		"stats":                             "Did you mean this? status",
		"repairs puase":                     "say repairs pause or repairs resume",
		"manifests --controllers=plants":    `unknown controller "plants"`,
		"manifests --controllers=-builtin":  "Is '*' missing?",
		"manifests --controllers=podgc, no": `unexpected argument "no"`,
	} {
		if r := reeve(t, arguments).want(t, noAnswer, want); r.stdout != "" || strings.Count(r.stderr, "\n") != 1 {
			t.Errorf("%s printed:\n%s%s", arguments, r.stdout, r.stderr)
		}
	}
}

func TestWithSomeRights(t *testing.T) {
	s := env.NewSpace(t)
	createNode(s, s.Name)
	t.Cleanup(func() { kubectl(t, "", "delete clusterrole,clusterrolebinding operator") })
	kubectl(t, "", "create clusterrole operator --verb=get,list --resource=nodes,pods,pdb,leases")
	kubectl(t, "", "create clusterrolebinding operator --clusterrole=operator --user=operator")
	await(
		t,
		"why --as=operator node/"+s.Name,
		noAnswer,
		"can drain",
		"the repairs of node/"+s.Name+" cannot be seen: you lack a right",
	)
	await(
		t,
		"doctor --as=operator",
		noAnswer,
		"unchecked [check-failed] cannot check the daemon's rights: you lack a right",
		"!cannot check the flags",
	)

	env.Apply(
		t,
		"apiVersion: reeve.dev/v1alpha1\nkind: NodeRepairPolicy\nmetadata: {name: a}\nspec: {allNodes: true, provider: {aws: {groups: [a]}}}",
	)
	env.Apply(
		t,
		"apiVersion: reeve.dev/v1alpha1\nkind: NodeRepairPolicy\nmetadata: {name: b}\nspec: {allNodes: true, provider: {aws: {groups: [b]}}}",
	)
	kubectl(
		t,
		"",
		`patch clusterrole operator --type=merge -p {"rules":[{"apiGroups":["reeve.dev"],"resources":["*"],"verbs":["list"]},`+
			`{"apiGroups":["reeve.dev"],"resources":["*"],"resourceNames":["b"],"verbs":["patch"]}]}`,
	)
	await(t, "repairs pause --as=operator", noAnswer, "policy a is NOT changed: you lack a right", "policy b is paused")
}

func TestThroughKubectl(t *testing.T) {
	s := env.NewSpace(t)
	addPod(s, "web-1", "elsewhere", "ready")
	link := filepath.Join(env.Dir, "kubectl_complete-reeve")
	harness.Must(t, os.Symlink(program, link))
	t.Cleanup(func() { harness.Must(t, os.Remove(link)) })
	for arguments, want := range map[string]string{
		"reeve why -n " + s.Name + " po/web-1":        "is ready",
		"__complete reeve why -n " + s.Name + " po/w": "po/web-1",
		"__complete reeve why se":                     "service/",
		"__complete reeve doctor --controllers *,-pl": "*,-plant-controller",
		"reeve completion bash":                       "__start_kubectl-reeve",
	} {
		run(t, filepath.Join(env.Programs, "kubectl"), strings.Fields(arguments)...).want(t, fine, want)
	}
}
