package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// controllerCatalog is the rows for kubectl reeve, which must not link their start functions.
func controllerCatalog(rows manager.Table) string {
	var entries strings.Builder
	for _, row := range rows {
		entries.WriteString(literal(manager.Descriptor{
			Name:              row.Name,
			Aliases:           row.Aliases,
			Group:             row.Group,
			InStock:           row.InStock,
			DisabledByDefault: row.DisabledByDefault,
			ServiceAccount:    row.ServiceAccount,
			NeverAsDaemon:     row.NeverAsDaemon,
			OnlyByName:        row.OnlyByName,
			OnlyFrom:          row.OnlyFrom,
			OnlyWith:          row.OnlyWith,
			OnlyIfServed:      row.OnlyIfServed,
			OlderVersions:     row.OlderVersions,
			FeatureGate:       row.FeatureGate,
		}))
	}
	return fmt.Sprintf(`package controllers

import (
"k8s.io/apimachinery/pkg/runtime/schema"

"github.com/reeve-k8s/reeve/staging/roster"
)

var catalog = roster.Table[struct{}]{
%s}
`, &entries)
}

// stockFlag has the fields of stockflags.Flag, which only the programs can import.
type stockFlag struct{ Name, Kind, Controller, Default string }

// stockFlags returns the flags of one of stock's controllers. Those that stock names *-syncs and
// *-sync-period only tune its pace. All others are taken to change what it writes.
func stockFlags(row manager.Descriptor) (shared, tuning []stockFlag) {
	if !row.InStock || row.Flags == nil {
		return nil, nil
	}
	var flags pflag.FlagSet
	row.Flags(&flags)
	flags.VisitAll(func(f *pflag.Flag) {
		// To turn stock's collector off is to let it go, so that flag need not be the same in both programs.
		if _, own := f.Annotations[roster.NotInStock]; own || f.Deprecated != "" ||
			f.Name == stockpod.EnableGarbageCollector {
			return
		}
		flag := stockFlag{Name: f.Name, Controller: row.Name}
		switch {
		case f.Value.Type() == "bool":
			flag.Kind = "Switch"
		case strings.HasSuffix(f.Name, "-file"), strings.Contains(f.Name, "-filepath-"):
			flag.Kind = "File"
		}
		if strings.HasSuffix(f.Name, "-syncs") || strings.HasSuffix(f.Name, "-sync-period") {
			tuning = append(tuning, flag)
		} else {
			flag.Default = f.DefValue
			shared = append(shared, flag)
		}
	})
	return shared, tuning
}

func flagCatalog(rows manager.Table) string {
	var sharedEntries, tuningEntries strings.Builder
	for _, row := range rows {
		shared, tuning := stockFlags(row)
		for _, flag := range shared {
			sharedEntries.WriteString(literal(flag))
		}
		for _, flag := range tuning {
			tuningEntries.WriteString(literal(flag))
		}
	}
	return fmt.Sprintf(`package stockflags

// Shared lists the flags that change what a controller writes. They must keep their value when it moves.
var Shared = []Flag{
%s}

// tuning lists the controllers' other flags. The two programs' defaults may differ.
var tuning = []Flag{
%s}
`, &sharedEntries, &tuningEntries)
}

// testCatalog names the controllers for the tests, which cannot import the plugin's catalog.
func testCatalog(rows manager.Table) string {
	var builtin, gated, keyed, detectable, others strings.Builder
	for _, row := range rows {
		list := &others
		switch {
		case row.Gated():
			list = &gated
		case row.MissingKey != nil:
			list = &keyed
		case row.InStock:
			list = &builtin
		}
		if !row.OnlyByName {
			fmt.Fprintf(list, "%q,\n", row.Name)
		}
		if len(row.Owns) > 0 {
			fmt.Fprintf(&detectable, "%q,\n", row.Name)
		}
	}
	return fmt.Sprintf(`package cluster

// Builtin names the controllers that both Reeve and stock have.
var Builtin = []string{
%s}

// Gated names the others of stock's that Reeve has. They are off unless a feature gate is on.
var Gated = []string{
%s}

// Keyed names those of stock's that are off unless a flag gives them a key.
var Keyed = []string{
%s}

// Detectable names the controllers that stop when stock writes a field that they own.
var Detectable = []string{
%s}

// AddOns names Reeve's other controllers.
var AddOns = []string{
%s}
`, &builtin, &gated, &keyed, &detectable, &others)
}

// literal returns a struct as one line of a Go slice, without its zero fields.
func literal[T manager.Descriptor | stockFlag](entry T) string {
	var fields []string
	for field, value := range reflect.ValueOf(entry).Fields() {
		if !value.IsZero() {
			fields = append(fields, fmt.Sprintf("%s: %#v", field.Name, value))
		}
	}
	return "{" + strings.Join(fields, ", ") + "},\n"
}
