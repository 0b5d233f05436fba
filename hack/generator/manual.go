package main

import (
	"fmt"
	"strings"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
	"github.com/reeve-k8s/reeve/staging/manager"
)

// flagReference is the daemon's own --help.
func flagReference() (string, error) {
	var help strings.Builder
	cmd := app.NewCommand()
	cmd.SetOut(&help)
	cmd.SetArgs([]string{"--help"})
	err := cmd.Execute()
	return fmt.Sprintf("# Flags\n\n```text\n%s```\n", help.String()), err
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

To [take over](builtin.md#taking-over) the whole group builtin, add this to the end of stock's list of controllers:

%s

Where [PodGroups](podgroups.md) are served, also add ,-podgroup-protection-controller. From Kubernetes 1.36 on, add
,-device-taint-eviction-controller, and where [pool status](devices.md#pool-status) is served, ,-resourcepoolstatusrequest-controller.
`

func controllerReference(rows manager.Table) string {
	var all, flags, off strings.Builder
	for _, row := range rows {
		byDefault := "on"
		if row.DisabledByDefault {
			byDefault = "off"
		}
		fmt.Fprintf(&all, "| [%s](%s) | %s | %s | %s | %s |\n",
			code(row.Name), row.Page, code(row.Aliases...), code(row.GroupName()), byDefault, code(row.Account()))
		if row.InStock && !row.Gated() && !row.OnlyByName {
			off.WriteString(",-" + row.Name)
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
	return fmt.Sprintf(controllersPage, &all, &flags, "```text\n"+off.String()+"\n```")
}

// code returns a list of words, each in Markdown's code style.
func code(words ...string) string {
	if list := strings.Join(words, "`, `"); list != "" {
		return "`" + list + "`"
	}
	return ""
}
