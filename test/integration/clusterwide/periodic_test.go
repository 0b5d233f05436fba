package clusterwide

import (
	"context"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// etcdClients reach each side's etcd, for what the API server hides or lets nobody choose.
type etcdClients map[*cluster.Cluster]*clientv3.Client

// These histories need a feature gate, or wait for stock's clock.
func TestGatedAndPeriodicBesideStock(t *testing.T) {
	other := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	etcd := etcdClients{}
	for _, e := range []*harness.Env{&env, other} {
		harness.Must(t, e.ServeStorageVersions(t.Context()))
		harness.InstallCRDs(t, e.Cluster, gizmoCRD("v1"))
		etcd[e.Cluster] = e.ConnectToEtcd(t)
	}

	shadowed := []string{"service-cidr-controller", versionCollector}
	cleaners := []string{"legacy-serviceaccount-token-cleaner-controller"}
	scenarios := map[string]scenario{
		"ranges":           {History: newRangeHistory, Observe: observeRanges},
		"storage versions": {History: newStorageVersionHistory, Observe: observeStorageVersions},
	}
	var reeveAlso, stockAlso []string
	// Stock 1.34 has no gated controller but the collector. Its cleaner of CertificateSigningRequests
	// looks before the informers are started, and then not for an hour.
	if newerRelease {
		shadowed = append(shadowed, bundlePublisher)
		cleaners = append(cleaners, "certificatesigningrequest-cleaner-controller", podRequests)
		// Stock's migrator reads its garbage collector's cache.
		reeveAlso, stockAlso = []string{migrator}, []string{migrator, "garbage-collector-controller"}
		scenarios["trust bundles"] = scenario{
			History: bundleHistory(string(read(t, env.CAFile())), string(read(t, other.CAFile()))), Observe: observeBundles,
		}
		scenarios["migrations"] = scenario{
			History: etcd.newMigrationHistory, Nudge: etcd.nudgeMigrations, Observe: etcd.observeMigrations,
		}
		t.Cleanup(func() { // other tests begin with none
			harness.Try(env.Kubectl(context.WithoutCancel(t.Context()), "", "delete", "--all", "--all-namespaces", "--wait=false",
				"clustertrustbundles,podcertificaterequests,csr")).
				Must(t)
		})
	}
	scenarios["cleaners"] = scenario{
		History:  etcd.newCleanerHistory,
		Nudge:    restartingCleaners(cleaners),
		Observe:  observeCleaners,
		Patience: harness.Timeout,
	}

	rootCA := "--root-ca-file=" + env.CAFile()
	stock := harness.Try(startOnly(other.Cluster, slices.Concat(shadowed, stockAlso), rootCA, cluster.StorageVersionGate)).
		Must(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The end of stock's log:\n%s", stock.Tail(30))
		}
	})
	start(t, &env, slices.Concat(shadowed, cleaners, reeveAlso), rootCA, noCleanUpPeriod)
	shadow := env.StartShadow(t, other.Cluster, shadowed, rootCA)
	t.Cleanup(func() { shadow.WantAgreement(t) })
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.Histories, s.Alone = 1, true
			s.Run(t, env.Cluster, other.Cluster)
		})
	}
}

// startOnly starts stock with some controllers, and without the key that would turn its token controller on.
func startOnly(c *cluster.Cluster, controllers []string, flags ...string) (*cluster.Process, error) {
	return c.StartStock(append(flags, "--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file=", "--leader-elect=false", "--kube-api-qps=1000")...)
}
