package stockpod

import (
	"slices"
	"strings"
)

// The controllers that stock does not run on "*" alone.
const (
	// TokenController runs whenever it has a key, whatever --controllers says.
	TokenController = "serviceaccount-token-controller"
	// CSRSigner runs only with a key.
	CSRSigner = "certificatesigningrequest-signing-controller"
	// BootstrapSigner, TokenCleaner and SELinuxWarning run only if they are named.
	BootstrapSigner = "bootstrap-signer-controller"
	TokenCleaner    = "token-cleaner-controller"
	SELinuxWarning  = "selinux-warning-controller"
)

// ServiceAccountKeyFile is the flag that turns the token controller on.
const ServiceAccountKeyFile = "service-account-private-key-file"

// keyFlags lists, by controller, the flags of which it needs one.
var keyFlags = map[string][]string{
	TokenController: {ServiceAccountKeyFile},
	CSRSigner: {
		"cluster-signing-key-file",
		"cluster-signing-kubelet-serving-key-file",
		"cluster-signing-kubelet-client-key-file",
		"cluster-signing-kube-apiserver-client-key-file",
		"cluster-signing-legacy-unknown-key-file",
	},
}

func outsideWildcard(controller string) bool {
	return controller == BootstrapSigner || controller == TokenCleaner || controller == SELinuxWarning
}

// HasKeyFor reports whether the command line gives a controller its key, or that needs none.
func (c Command) HasKeyFor(controller string) bool {
	flags, needsKey := keyFlags[controller]
	return !needsKey || slices.ContainsFunc(flags, func(flag string) bool { return c.Value(flag, "") != "" })
}

// Release says what to change so that the command line no longer runs a controller.
func (c Command) Release(names []string) string {
	if names[0] == TokenController {
		return "remove --" + ServiceAccountKeyFile
	}
	return "set --controllers=" + c.Controllers().Without(names).String()
}

// Expects reports whether somebody should run a controller. Many clusters do without those that need a key or
// that "*" leaves out, so these are expected only if stock has the key, or its --controllers mentions them.
func (e Evidence) Expects(names []string) bool {
	mentions := func(list Controllers) bool {
		return slices.ContainsFunc(list, func(item string) bool {
			return slices.Contains(names, strings.TrimPrefix(item, "-"))
		})
	}
	switch {
	case outsideWildcard(names[0]):
		return mentions(e.Controllers) ||
			slices.ContainsFunc(e.Pods, func(pod Pod) bool { return mentions(pod.Command.Controllers()) })
	case keyFlags[names[0]] != nil:
		return slices.ContainsFunc(e.Pods, func(pod Pod) bool { return pod.Command.HasKeyFor(names[0]) })
	}
	return true
}
