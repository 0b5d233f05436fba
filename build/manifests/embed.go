// Package manifests holds the files beside it, for kubectl reeve to print.
package manifests

import "embed"

// Files has the layout of this folder.
//
//go:embed crds rbac static-pod deployment
var Files embed.FS
