//go:build system

// Package system holds the tests that need Linux namespaces or more programs.
// Run them with make test-system.
package system

import (
	"context"
	"log"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var env harness.Env

func TestMain(m *testing.M) {
	// A new namespace has every interface down, and no machine in use does.
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		log.Fatalf("These tests change the network, so they need a namespace of their own: run make test-system. (%v)", err)
	}
	// Endpoints cannot be loopback addresses, so the simulated pods' range is made local.
	for _, command := range []string{"link set lo up", "address add 10.244.0.1/16 dev lo"} {
		if out, err := exec.CommandContext(context.Background(), "ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			log.Fatalf("ip %s: %v: %s", command, err, out)
		}
	}
	harness.Main(m, &env, cluster.ServiceAccounts)
}
