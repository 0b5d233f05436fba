package harness

import (
	"context"
	"log"
	"net"
	"os/exec"
	"slices"
	"strings"
)

// SetUpNetwork brings loopback up, and runs further commands of ip. It ends the
// process unless that has a network namespace of its own.
func SetUpNetwork(commands ...string) {
	// A new namespace has every interface down, and no machine in use does.
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		log.Fatalf("These tests need a network namespace of their own: run them through make. (%v)", err)
	}
	for _, command := range append([]string{"link set lo up"}, commands...) {
		if out, err := exec.CommandContext(context.Background(), "ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			log.Fatalf("ip %s: %v: %s", command, err, out)
		}
	}
}
