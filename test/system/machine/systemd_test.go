//go:build system

package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const unit = "reeve-controller-manager"

func show(property string) string {
	return fmt.Sprintf("systemctl show --value --property %s %s", property, unit)
}

// The two share a machine, since booting one costs more than either.
func TestUnitThenDeployment(t *testing.T) {
	t.Parallel()
	m := boot(t)
	followSystemd(m)
	followDeployment(m)
}

func followSystemd(m *machine) {
	m.t.Helper()
	page := manual.Read(m.t, root, "switching.md", "As a systemd unit")
	const settings = "/etc/default/" + unit

	m.follow(page, "Install the package")
	m.want("systemctl is-active "+unit+"; systemctl is-enabled "+unit, "active\nenabled")
	m.want(`ps -o user= -p "$(`+show("MainPID")+`)"`, "reeve")
	m.want("cd /; reeve-controller-manager --version", m.run("dist/reeve-controller-manager-linux-$ARCH --version"))
	m.keepAPlant(1)
	m.want(askDaemon+"/metrics | grep -c '^process_resident_memory_bytes '", "1")
	rating := m.run("systemd-analyze security --threshold=20 --no-pager " + unit)
	m.t.Log(rating[strings.LastIndex(rating, "\n")+1:])

	m.follow(page, "Change flags")
	m.awaitState("midonet-pod-controller", "disabled")

	pid := m.run(show("MainPID"))
	m.follow(page, "Upgrade the package")
	if m.run(show("MainPID")) == pid {
		m.t.Error("The upgrade did not restart the daemon.")
	}
	m.want("systemctl is-enabled "+unit+"; grep -c -e -midonet "+settings, "enabled\n1")

	// A stop is clean, and gives the Lease up.
	m.awaitState("plant-controller", "running")
	m.run("systemctl stop " + unit)
	m.want(show("Result")+"; kubectl -n kube-system get lease "+unit+" -o jsonpath={.spec.holderIdentity}", "success")

	checkFailures(m)

	m.follow(page, "Remove the package")
	m.want(show("ActiveState"), "inactive")
	m.want("find /etc /usr/bin /usr/sbin /usr/lib/systemd /usr/lib/sysusers.d -name '*reeve*'", "")
	page.WantFollowed()
}

// checkFailures runs the unit against a port on which no API server listens.
func checkFailures(m *machine) {
	m.t.Helper()
	const watchdog = "/etc/systemd/system/" + unit + ".service.d/watchdog.conf"
	m.write(watchdog, "[Service]\nWatchdogSec=6s")
	m.run("sed -i s/:6443/:6444/ /etc/reeve/kubeconfig; systemctl daemon-reload; systemctl start " + unit)
	m.want(askDaemon+"/livez; "+askDaemon+"/readyz 2>/dev/null || echo ', unready'", "ok, unready")

	// It outlives the watchdog's time, by feeding it.
	m.await(`echo $(($(`+show("WatchdogTimestampMonotonic")+`) - $(`+show("ActiveEnterTimestampMonotonic")+`) > 6000000))`, "1")
	state := show("NRestarts") + "; " + show("SubState")
	m.want(state, "0\nrunning")

	m.run("systemctl kill --signal KILL " + unit)
	m.await(state, "1\nrunning")

	m.run("systemctl kill --signal STOP " + unit)
	m.await(state, "2\nrunning")
	m.await("journalctl --unit "+unit+" | grep -c 'SIGABRT: abort'", "1")
	m.run("rm -r $(dirname " + watchdog + ")")
}
