// Command reeve-controller-manager runs Reeve's controllers.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/component-base/cli"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
	"github.com/reeve-k8s/reeve/staging/manager"
)

func main() {
	err := cli.RunNoErrOutput(app.NewCommand())
	if status, ok := errors.AsType[manager.ExitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		// One line, although a YAML parser's error may have several.
		fmt.Fprintln(os.Stderr, "Error:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
}
