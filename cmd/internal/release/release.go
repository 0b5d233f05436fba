// Package release knows which release of Reeve a program is.
package release

import (
	"runtime/debug"
	"strings"

	baseversion "k8s.io/component-base/version"
)

// InPlaceImage is the name of the image that takes the place of kube-controller-manager's.
const InPlaceImage = "reeve-kube-controller-manager"

// InPlaceTag returns that image's tag. It begins as a version of Kubernetes, since kubeadm and Talos read it as one.
func InPlaceTag(version string) string {
	return "v" + baseversion.DefaultKubeBinaryVersion + ".0-reeve." + strings.ReplaceAll(version, "+", "-")
}

// Version is what the Go toolchain derived from git.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
