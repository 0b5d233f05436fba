// Command reeve-controller-manager runs Reeve's controllers. Under the name kube-controller-manager, it takes that
// program's place.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/component-base/cli"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

func main() {
	newCommand := app.NewCommand
	if filepath.Base(os.Args[0]) == stockpod.Program {
		newCommand = app.NewInPlaceCommand
	}
	err := cli.RunNoErrOutput(newCommand())
	if status, ok := errors.AsType[manager.ExitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		// One line, although a YAML parser's error may have several.
		fmt.Fprintln(os.Stderr, "Error:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
}
