package main

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/manager"
)

// daemon is a user on a control plane, and a ServiceAccount in a pod.
var daemon = []rbacv1.Subject{
	{Kind: rbacv1.UserKind, Name: "reeve-controller-manager"},
	{Kind: rbacv1.ServiceAccountKind, Name: "reeve-controller-manager"},
}

// folders are the kustomizations, each with its comment and the resources that are not generated into it.
var folders = map[string]struct {
	comment   string
	resources []string
}{
	"base": {
		"The daemon's identity and its roles. The two folders beside this one also bind the write roles.",
		[]string{"daemon.yaml"},
	},
	"single-identity": {"For the default, in which every controller writes as the daemon.", []string{"../base"}},
	"service-accounts": {
		"For --use-service-account-credentials, with which each controller writes as its own account.",
		[]string{"../base"},
	},

	"builtin/base": {
		"The read roles of the controllers that write under kube-controller-manager's own roles.",
		nil,
	},
	"builtin/single-identity": {"Apply this after ../../single-identity.", []string{"../base"}},
	"builtin/service-accounts": {
		"Apply this after ../../service-accounts. The API server has bound these accounts already.",
		[]string{"../base"},
	},
}

func inBuiltinFolder(row manager.Descriptor) bool {
	return len(row.Rules.Write) == 0 || row.AlwaysAsDaemon
}

// rbacManifests returns the files of build/manifests/rbac, by their path in it.
func rbacManifests(rows manager.Table) map[string]string {
	documents := map[string][]string{}
	for _, row := range rows {
		add := func(file string, objects ...string) {
			if inBuiltinFolder(row) {
				file = "builtin/" + file
			}
			documents[file] = append(documents[file], objects...)
		}
		add("base/"+cmp.Or(row.Group, row.Name)+".yaml", controllerRoles(row)...)

		// Controllers can share an account. The first of them brings its objects.
		users := slices.DeleteFunc(slices.Clone(rows),
			func(other manager.Descriptor) bool { return other.Account() != row.Account() })
		if users[0].Name == row.Name {
			asDaemon, asAccount := writeBindings(users)
			add("single-identity/bindings.yaml", asDaemon...)
			add("service-accounts/accounts.yaml", asAccount...)
		}
	}

	files := map[string]string{"reader.yaml": readerRole(rows)}
	for folder, k := range folders {
		for _, file := range slices.Sorted(maps.Keys(documents)) {
			if path.Dir(file) == folder {
				files[file] = strings.Join(documents[file], "---\n")
				k.resources = append(k.resources, path.Base(file))
			}
		}
		files[folder+"/kustomization.yaml"] = fmt.Sprintf(
			"# %s\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n  - %s\n",
			k.comment,
			strings.Join(k.resources, "\n  - "),
		)
	}
	return files
}

// controllerRoles returns a controller's roles, and binds those for reading.
func controllerRoles(row manager.Descriptor) []string {
	meta := func(purpose, namespace string) objectMeta {
		return objectMeta{name: "reeve:" + row.Name + ":" + purpose, namespace: namespace, users: manager.Table{row}}
	}
	read := meta("read", "")
	objects := []string{read.role(row.Rules.Read...), read.binding(read.name, daemon...)}
	for _, namespace := range slices.Sorted(maps.Keys(row.Rules.ReadIn)) {
		read := meta("read", namespace)
		objects = append(objects, read.role(row.Rules.ReadIn[namespace]...), read.binding(read.name, daemon...))
	}
	if len(row.Rules.Write) > 0 {
		objects = append(objects, meta("write", "").role(row.Rules.Write...))
	}
	if len(row.Rules.Shadow) > 0 {
		objects = append(objects, meta("shadow", "").role(row.Rules.Shadow...))
	}
	if len(row.Rules.View) > 0 {
		view, edit := meta("view", ""), meta("edit", "")
		view.aggregateTo, edit.aggregateTo = []string{"view"}, []string{"edit", "admin"}
		objects = append(objects, view.role(row.Rules.View...), edit.role(slices.Concat(row.Rules.View, row.Rules.Edit)...))
	}
	return objects
}

// writeBindings returns what lets the controllers of one account write as the daemon, and what lets them write as
// that account. A write binding has one name in both, so that applying either takes the other's right away.
func writeBindings(users manager.Table) (asDaemon, asAccount []string) {
	row, account := users[0], users[0].Account()
	write := objectMeta{name: "reeve:" + account + ":write", users: users}
	// Each account has its own role, so that a subset of controllers gets no token of another.
	token := objectMeta{name: "reeve:" + account + ":token", namespace: metav1.NamespaceSystem, users: users}
	asAccount = []string{
		objectMeta{name: account, namespace: metav1.NamespaceSystem, users: users}.header("v1", rbacv1.ServiceAccountKind),
		token.role(rbacv1.PolicyRule{
			APIGroups: []string{
				"",
			},
			Resources:     []string{"serviceaccounts/token"},
			ResourceNames: []string{account},
			Verbs:         []string{"create"},
		}),
		token.binding(token.name, daemon...),
	}
	role := "system:controller:" + account
	if len(row.Rules.Write) > 0 {
		role = "reeve:" + row.Name + ":write"
		asAccount = append(asAccount, write.binding(role, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: account}))
	}
	if row.NeverAsDaemon {
		return asAccount, asAccount
	}
	asDaemon = []string{write.binding(role, daemon...)}
	if row.AlwaysAsDaemon {
		return asDaemon, asDaemon
	}
	return asDaemon, asAccount
}
