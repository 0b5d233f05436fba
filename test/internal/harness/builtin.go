package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// servedFrom137 are the gated controllers that Kubernetes 1.37 turns on by default.
var servedFrom137 = []string{
	"podcertificaterequest-cleaner-controller", "kube-apiserver-serving-clustertrustbundle-publisher-controller",
	"storage-version-migrator-controller", "device-taint-eviction-controller",
}

// Builtin names the controllers that --controllers=builtin runs on this release, without a key.
func (e *Env) Builtin(tb testing.TB) []string {
	tb.Helper()
	if Try(e.AtLeast(37)).Must(tb) {
		return slices.Concat(cluster.Builtin, servedFrom137)
	}
	return cluster.Builtin
}

// StockForTheRest is the value of --controllers with which stock leaves those to Reeve.
func (e *Env) StockForTheRest(tb testing.TB) string {
	tb.Helper()
	return "*,-" + strings.Join(e.Builtin(tb), ",-")
}
