package app

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
)

func TestTheNewestKnownReleaseIsThatOfTheTypes(t *testing.T) {
	module, err := os.ReadFile("../../../go.mod")
	if want := fmt.Sprintf("k8s.io/api v0.%d.", controllers.NewestRelease.Minor()); err != nil || !strings.Contains(string(module), want) {
		t.Errorf("go.mod does not require %q: %v", want, err)
	}
}
