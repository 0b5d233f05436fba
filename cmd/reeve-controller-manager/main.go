// Command reeve-controller-manager runs Reeve's controllers.
package main

import (
	"fmt"
	"os"
	"strings"

	"k8s.io/component-base/cli"

	"github.com/reeve-k8s/reeve/cmd/reeve-controller-manager/app"
)

func main() {
	if err := cli.RunNoErrOutput(app.NewCommand()); err != nil {
		// One line, although a YAML parser's error may have several.
		fmt.Fprintln(os.Stderr, "Error:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
}
