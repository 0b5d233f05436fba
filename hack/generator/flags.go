package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

const flagsPage = `# Flags

The daemon's ` + "`--help`" + ` describes every flag, with its default. This page describes those that
kube-controller-manager ("stock") does not have, and names the others.

## Reeve's own flags

%s
## Flags that stock has too

These mean [what they do in stock](https://kubernetes.io/docs/reference/command-line-tools-reference/kube-controller-manager/),
but for [the differences](compatibility.md#the-process). Some [have other defaults](running.md) beside stock.

%s
## In kube-controller-manager's place

Reeve also accepts these, and ignores them:

%s`

// ownGenericFlags are those that belong to no controller, and that stock lacks.
var ownGenericFlags = []string{
	"ignore-stock-manager", "shadow", "shadow-for", "shadow-settle", "stock-controllers", "unused-controllers",
}

func flagReference(rows manager.Table) string {
	var addOns pflag.FlagSet
	for _, row := range rows {
		if !row.InStock && row.Flags != nil {
			var flags pflag.FlagSet
			row.Flags(&flags)
			addOns.AddFlagSet(&flags)
		}
	}
	var own strings.Builder
	var shared, ignored []string
	beside := app.NewCommand().Flags()
	beside.VisitAll(func(f *pflag.Flag) {
		_, notInStock := f.Annotations[roster.NotInStock]
		switch {
		case f.Hidden:
		case notInStock || addOns.Lookup(f.Name) != nil || slices.Contains(ownGenericFlags, f.Name):
			own.WriteString(describeFlag(f))
		default:
			shared = append(shared, f.Name)
		}
	})
	app.NewInPlaceCommand().Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && beside.Lookup(f.Name) == nil {
			ignored = append(ignored, f.Name)
		}
	})
	return fmt.Sprintf(flagsPage, &own, nameFlags(shared), nameFlags(ignored))
}

func describeFlag(f *pflag.Flag) string {
	name := "--" + f.Name
	if !slices.Contains([]string{"", "[]", "0s", "false"}, f.DefValue) {
		name += "=" + f.DefValue
	}
	return fmt.Sprintf("- %s: %s\n", code(name), f.Usage)
}

// nameFlags lists sorted flags, with a line for each first letter.
func nameFlags(names []string) string {
	var list strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
			list.WriteString("- ")
		case name[0] != names[i-1][0]:
			list.WriteString("\n- ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(code("--" + name))
	}
	return list.String() + "\n"
}
