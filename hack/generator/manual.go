package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

const flagsPage = `# Flags

These are the flags of reeve-controller-manager. [In kube-controller-manager's place](swap.md#what-differs) it has other defaults, and
takes the flags at the end of this page too.

%s
## In kube-controller-manager's place

%s`

// flagReference is the daemon's own --help.
func flagReference() (string, error) {
	beside, besideErr := help(app.NewCommand())
	inPlace, err := help(app.NewInPlaceCommand())
	const title = "Ignored flags:"
	_, ignored, _ := strings.Cut(inPlace, title)
	page := fmt.Sprintf(flagsPage, "```text\n"+beside+"```\n", "```text\n"+title+ignored+"```\n")
	return page, errors.Join(besideErr, err)
}

func help(cmd *cobra.Command) (string, error) {
	var text strings.Builder
	cmd.SetOut(&text)
	cmd.SetArgs([]string{"--help"})
	err := cmd.Execute()
	return text.String(), err
}

const controllersPage = `# Controllers

[Choose among them](running.md#choosing-controllers) by name, alias or group. kube-controller-manager ("stock") has those
of the group builtin too.

| controller | alias | group | default | account in kube-system |
| --- | --- | --- | --- | --- |
%s
## Flags that must equal stock's

These change what a controller writes, so give Reeve the values that stock has. The defaults are the same.

| controller | flags |
| --- | --- |
%s
## Turning them off in stock

To [take over](switching.md#3-switch) the whole group builtin, add this to the end of stock's list of controllers:

%s

Stock goes by the first mention, so take bootstrapsigner and tokencleaner out of its list. It lets
[the token controller](switching.md#signing-keys) go only when --service-account-private-key-file is removed.

Where the API server serves one of these resources, also add its controller:

| resource | add |
| --- | --- |
%s`

func controllerReference(rows manager.Table) string {
	var all, flags, off, gated strings.Builder
	for _, row := range rows {
		byDefault := "on"
		if row.DisabledByDefault {
			byDefault = "off"
		}
		account := code(row.Account())
		if row.AlwaysAsDaemon {
			account = "none: it writes as the daemon"
		}
		fmt.Fprintf(&all, "| [%s](%s) | %s | %s | %s | %s |\n",
			code(row.Name), row.Page, code(row.Aliases...), code(row.GroupName()), byDefault, account)
		if row.GroupName() == roster.BuiltinGroup && !row.Gated() {
			off.WriteString(",-" + row.Name)
		} else if row.Gated() {
			resource := code(row.OnlyIfServed.GroupResource().String())
			if row.OnlyFrom != "" {
				resource += ", from Kubernetes " + row.OnlyFrom + " on"
			}
			fmt.Fprintf(&gated, "| %s | %s |\n", resource, code(",-"+row.Name))
		}
		var names []string
		shared, _ := stockFlags(row)
		for _, flag := range shared {
			names = append(names, "--"+flag.Name)
		}
		if len(names) > 0 {
			fmt.Fprintf(&flags, "| %s | %s |\n", code(row.Name), code(names...))
		}
	}
	return fmt.Sprintf(controllersPage, &all, &flags, "```text\n"+off.String()+"\n```", &gated)
}

// code returns a list of words, each in Markdown's code style.
func code(words ...string) string {
	if list := strings.Join(words, "`, `"); list != "" {
		return "`" + list + "`"
	}
	return ""
}
