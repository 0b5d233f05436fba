package app

import (
	"os"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
)

func TestEveryRowIsComplete(t *testing.T) {
	for _, row := range Controllers() {
		page, _, _ := strings.Cut(row.Page, "#")
		if _, err := os.ReadFile("../../../docs/" + page); err != nil {
			t.Errorf("%s has no page: %v", row.Name, err)
		}
		if row.Start == nil || len(row.Rules.Read)+len(row.Rules.ReadIn) == 0 || !row.InStock && len(row.Rules.Write) == 0 {
			t.Errorf("%s lacks a start function or a role", row.Name)
		}
	}
}

func TestCarriedFlagsAreReadAsTheDaemonReadsThem(t *testing.T) {
	flags := NewCommand().Flags()
	for _, flag := range stockflags.Carried(controllers.All()) {
		if own := flags.Lookup(flag.Name); own == nil || (own.Value.Type() == "bool") != (flag.Kind == stockflags.Switch) {
			t.Errorf("--%s is listed as %+v, and the daemon has %+v", flag.Name, flag, own)
		}
	}
}
