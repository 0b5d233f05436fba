package gallery

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func testDoctor(s scene) {
	for _, flags := range [][]string{nil, {"--controllers=*,builtin"}} {
		s.eventually(func() error {
			r := s.run(nil, s.gallery.plugin, append([]string{"doctor", "-o", "json"}, flags...)...)
			var report struct{ Controllers []string }
			if err := json.Unmarshal([]byte(r.printed), &report); err != nil {
				return fmt.Errorf("%w:\n%s", err, r.printed)
			}
			if !slices.Contains(report.Controllers, "job-controller") ||
				!slices.Contains(report.Controllers, "plant-controller") {
				return fmt.Errorf("doctor leaves out controllers that run:\n%s", r.printed)
			}
			// The gallery has turned that one controller off.
			return r.check(1, "nobody runs node-lifecycle-controller", "!stock-unseen", "!stock-still-runs", "!rights-missing")
		})
	}
	s.eventually(func() error {
		return s.run(nil, s.gallery.plugin, "doctor", "--controllers=node-repair-controller").
			check(1, "rights are missing for node-repair-controller", "--in-place")
	})
}

func testDeadManager(s scene, manager *harness.Daemon, restart func()) {
	s.Await("ServiceAccount/default", "{.metadata.name}", "default")
	manager.Stop(s.T)
	func() {
		defer restart() // the other situations need it, even if this one fails
		s.make(
			web("", ""),
			workload("StatefulSet/db", "", "", ""),
			workload("DaemonSet/agent", "", "", ""),
		)
		s.await(
			"",
			1,
			"1. no manager holds Lease kube-system/kube-controller-manager",
			"It holds up 3 objects",
			"with 1 root cause.",
		)
	}()
	s.await("deployment/web", 0)
}
