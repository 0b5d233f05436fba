//go:build system

// Package system holds the tests that need Linux namespaces or more programs.
// Run them with make test-system.
package system

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var env harness.Env

func TestMain(m *testing.M) {
	// Endpoints cannot be loopback addresses, so the simulated pods' range is made local.
	harness.SetUpNetwork("address add 10.244.0.1/16 dev lo")
	harness.Main(m, &env, cluster.ServiceAccounts)
}
