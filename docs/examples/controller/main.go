package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/reeve-k8s/reeve/staging/manager"
)

var table = manager.Table{
	{Name: "team-label-controller", Start: startTeamLabelController},
}

func startTeamLabelController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	return newController(cc.ClientBuilder.Client(), cc.InformerFactory.Core().V1().Namespaces().TypedInformer()), nil
}

func main() {
	options := manager.NewOptions(manager.Program{Name: "example-manager", Version: "v0", Controllers: table})
	var sections cliflag.NamedFlagSets
	options.AddFlags(&sections)
	for _, section := range sections.FlagSets {
		pflag.CommandLine.AddFlagSet(section)
	}
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := manager.Run(ctx, options)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
