package stockpod

import (
	"slices"
	"strings"
)

// SELinuxWarning runs only if it is named.
const SELinuxWarning = "selinux-warning-controller"

func outsideWildcard(controller string) bool {
	return controller == SELinuxWarning
}

// Expects reports whether somebody should run a controller. Many clusters do without one that "*" leaves out, so it
// is expected only if stock's --controllers mentions it.
func (e Evidence) Expects(names []string) bool {
	mentions := func(list Controllers) bool {
		return slices.ContainsFunc(list, func(item string) bool {
			return slices.Contains(names, strings.TrimPrefix(item, "-"))
		})
	}
	return !outsideWildcard(names[0]) || mentions(e.Controllers) ||
		slices.ContainsFunc(e.Pods, func(pod Pod) bool { return mentions(pod.Command.Controllers()) })
}
