package app

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// This file has all the defaults that differ when the daemon is started as kube-controller-manager.

const stockSecurePort = 10257

// cloudControllers have left stock, which still takes their names.
var cloudControllers = sets.New(
	"service", "service-lb-controller", "route", "node-route-controller",
	"cloud-node-lifecycle", "cloud-node-lifecycle-controller")

// NewInPlaceCommand returns the command of a daemon that takes kube-controller-manager's place.
func NewInPlaceCommand() *cobra.Command {
	rows := Controllers()
	for i, row := range rows {
		rows[i] = failingAlone(row)
	}
	cmd := newCommand(newInPlaceOptions(rows))
	cmd.Long = "Reeve, in the place of kube-controller-manager. It takes that program's command line, identity and Lease."
	return cmd
}

func newInPlaceOptions(rows manager.Table, more ...func(*manager.Program)) *options {
	var o *options
	for i, row := range rows {
		if row.OnlyWith != "" {
			// Beside stock that flag may have been forgotten. Here it is stock's own choice.
			rows[i].MissingKey = func() string {
				if o.lookUp(row.OnlyWith).Value.String() == "true" {
					return ""
				}
				return row.OnlyWith
			}
		}
		rows[i].DisabledByDefault = !row.InStock || !stockpod.Controllers{"*"}.Runs(row.Words())
		// Without --use-service-account-credentials, stock does everything under its own identity.
		rows[i].NeverAsDaemon = row.NeverAsDaemon && !row.InStock
	}
	inPlace := func(p *manager.Program) {
		p.Name, p.SecurePort, p.UserAgentVersion = stockpod.Program, stockSecurePort, "reeve-"+p.Version
		p.SharesLease, p.YieldsTo, p.NoDefaultKubeconfig = true, programName, true
		p.ReadControllers = func(list []string) []string { return asStockReads(rows, list) }
		p.AdoptStock = nil
		p.OnStart = func(logger klog.Logger) {
			o.logIgnored(logger)
			folder := o.lookUp(flexDriverFolder).Value.String()
			if drivers := flexDrivers(folder); len(drivers) > 0 {
				logger.Error(nil, "Flex drivers are installed, and Reeve does not run them", "folder", folder, "drivers", drivers)
			}
		}
	}
	o = newOptions(rows, slices.Insert(more, 0, inPlace)...)
	addIgnoredFlags(o.sections.FlagSet("ignored"))
	zone := o.lookUp(stockflags.CronJobZone)
	zone.DefValue = "Local"
	utilruntime.Must(zone.Value.Set(zone.DefValue))
	return o
}

// asStockReads rewrites a list by stock's rules: the first mention of a controller counts, and
// the token controller runs whatever the list says. A list of add-ons alone keeps stock's default.
func asStockReads(rows manager.Table, list []string) []string {
	items, seen := []string{stockpod.TokenController}, sets.New(stockpod.TokenController)
	if controllers.OnlyAddOns(list) {
		items = append(items, "*")
	}
	for _, item := range roster.ListItems(list) {
		name := strings.ToLower(strings.TrimPrefix(item, "-"))
		for _, row := range rows {
			if slices.Contains(row.Aliases, name) {
				name = row.Name
			}
		}
		if !seen.Has(name) && !cloudControllers.Has(name) {
			items = append(items, item)
		}
		seen.Insert(name)
	}
	return items
}

// failingAlone has a value that one of stock's controllers refuses fail only that controller.
// Stock may have run with it, and a control plane with one machine has no other manager.
func failingAlone(row manager.Descriptor) manager.Descriptor {
	// The binder refuses only work that Reeve cannot do. As leader, it would keep stock from doing that.
	if !row.InStock || row.Validate == nil || row.Name == controllers.VolumeBinder {
		return row
	}
	var invalid error
	original := row
	row.Validate = func() error {
		if invalid = original.Validate(); invalid != nil {
			klog.Background().Error(invalid, "A controller cannot run with its flags", "controller", row.Name)
		}
		return nil
	}
	row.Start = func(ctx context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		if invalid != nil {
			return nil, invalid
		}
		return original.Start(ctx, cc)
	}
	if original.MissingKey != nil {
		row.MissingKey = func() string {
			if invalid != nil {
				return "" // so that it shows as failing, and not as turned off
			}
			return original.MissingKey()
		}
	}
	return row
}
