package main

import (
	"fmt"
	"strings"

	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

const controllersPage = `# Controllers

[Choose among them](running.md#choosing-controllers) by name, alias or group. A controller's ServiceAccount in
kube-system has the controller's name, unless the table gives another.

## Add-ons

Beside kube-controller-manager ("stock") these are on by default. In its place, [name them](swap.md#add-ons). The six of
MidoNet are the group midonet.

%s
## Stock's controllers

In stock's place they have stock's defaults. Beside it, only disruption-controller is on by default, and the group
builtin is all of them but selinux-warning-controller.

| controller | alias | account |
| --- | --- | --- |
%s
## Flags that must equal stock's

These change what a controller writes, so give Reeve the values that stock has. The defaults are the same.

%s
## Turning them off in stock

To [take over](switching.md#3-switch) the whole group builtin, add this to the end of stock's list of controllers:

%s

Stock goes by the first mention, so take bootstrapsigner and tokencleaner out of its list. It lets
[the token controller](switching.md#signing-keys) go only when --service-account-private-key-file is removed.

Where the API server serves one of these resources, also add its controller. Stock does not start with a name
that it does not know.

%s`

func controllerReference(rows manager.Table) string {
	var addOns, builtin, flags, off, gated strings.Builder
	for _, row := range rows {
		if row.InStock {
			builtin.WriteString(builtinRow(row))
		} else {
			fmt.Fprintf(&addOns, "- [%s](%s)\n", code(row.Name), row.Page)
		}
		if row.GroupName() == roster.BuiltinGroup && !row.Gated() {
			off.WriteString(",-" + row.Name)
		} else if row.Gated() {
			resource := code(row.OnlyIfServed.GroupResource().String())
			if row.OnlyFrom != "" {
				resource += ", from Kubernetes " + row.OnlyFrom + " on"
			}
			fmt.Fprintf(&gated, "- %s: %s\n", resource, code(",-"+row.Name))
		}
		var names []string
		shared, _ := stockFlags(row)
		for _, flag := range shared {
			names = append(names, "--"+flag.Name)
		}
		if len(names) > 0 {
			fmt.Fprintf(&flags, "- %s: %s\n", code(row.Name), code(names...))
		}
	}
	return fmt.Sprintf(controllersPage, &addOns, &builtin, &flags, "```text\n"+off.String()+"\n```", &gated)
}

func builtinRow(row manager.Descriptor) string {
	var account string
	switch {
	case row.AlwaysAsDaemon:
		account = "none: it writes as the daemon"
	case row.Account() != row.Name:
		account = code(row.Account())
	}
	return fmt.Sprintf("| [%s](%s) | %s | %s |\n", code(row.Name), row.Page, code(row.Aliases...), account)
}

// code returns a list of words, each in Markdown's code style.
func code(words ...string) string {
	if list := strings.Join(words, "`, `"); list != "" {
		return "`" + list + "`"
	}
	return ""
}
