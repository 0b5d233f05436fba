package benchmark

import (
	"encoding/pem"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeapi"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	// Each step multiplies the cluster by growthFactor. A cost counts as flat if it less than doubles.
	growthFactor, flat = 10, 2
	growthFlips        = 150
	// mostMemory is in MiB, for 150,000 pods.
	mostMemory = 1024
)

var (
	growthMemory = figure{"resident memory, peak", "MiB", growthFactor}
	growthStart  = figure{"start-up, until a change shows", "s", growthFactor}
	// growthStartCPU leaves out the time of the source, which shares the machine.
	growthStartCPU = figure{"CPU for that", "s", 0}
)

// BenchmarkGrowth runs all the built-in controllers at two sizes, and reports the larger against the smaller.
func BenchmarkGrowth(b *testing.B) {
	r := newRig(b)
	b.Run("Real", func(b *testing.B) {
		r.measureGrowth(b, &estate{client: r.Client, put: serverStore(r.Client)}, 1000)
	})
	b.Run("Synthetic", func(b *testing.B) {
		server, kubeconfig := r.startFake(b)
		config := harness.Try(clientcmd.BuildConfigFromFlags("", kubeconfig)).Must(b)
		config.QPS = -1
		r.measureGrowth(b, &estate{client: kubernetes.NewForConfigOrDie(config), put: server.Put}, 15000, "--kubeconfig="+kubeconfig)
	})
}

// startFake serves the resources of the rig's API server from this process.
func (r rig) startFake(tb testing.TB) (server *fakeapi.Server, kubeconfig string) {
	tb.Helper()
	server = fakeapi.Start(harness.Try(r.Client.Discovery().ServerPreferredResources()).Must(tb))
	tb.Cleanup(server.Close)
	config, path := clientcmdapi.NewConfig(), filepath.Join(tb.TempDir(), "kubeconfig")
	config.Clusters["fake"] = &clientcmdapi.Cluster{
		Server: server.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
	config.Contexts["fake"], config.CurrentContext = &clientcmdapi.Context{Cluster: "fake"}, "fake"
	harness.Must(tb, clientcmd.WriteToFile(*config, path))
	return server, path
}

func (r rig) measureGrowth(b *testing.B, e *estate, smallest int, flags ...string) {
	b.Helper()
	// The one that is left out writes JSON, which the in-process source does not read.
	const controllers = "--controllers=builtin,-kube-apiserver-serving-clustertrustbundle-publisher-controller"
	flags = slices.Concat(nodeFlags, []string{controllers, "--leader-elect=false"}, flags)
	start := func() *cluster.Reeve { return r.start(b, reeve, flags...) }
	figures, costs := []figure{growthMemory, growthStart, growthStartCPU}, map[string]figure{}
	for _, s := range e.shapes() {
		costs[s.name] = figure{"CPU for each change: " + s.name, "ms", flat}
		// In a small cluster the wide Service is small too, and its cost is that of its own pods.
		if s.wide && smallest < 2*widePods {
			costs[s.name] = figure{costs[s.name].name, "ms", growthFactor}
		}
		figures = append(figures, costs[s.name])
	}

	var sizes []series
	for _, pods := range []int{smallest, smallest * growthFactor} {
		e.growTo(b, pods)
		// This daemon writes the statuses and slices, so that the others start on a cluster at rest.
		builder := start()
		e.awaitKept(b)
		awaitIdle(b, builder.Process)
		awaitAllRunning(b, builder)
		builder.Kill()

		sizes = append(sizes, repeat(fmt.Sprint(pods, " pods"), func() run {
			began, daemon := time.Now(), start()
			defer daemon.Kill()
			awaitProfile := profile(b, reeve, daemon)
			e.awaitKept(b)
			result := run{growthStart: time.Since(began).Seconds(), growthStartCPU: cpuTime(b, daemon.Process).Seconds()}
			awaitProfile()
			// Otherwise the collection that gives back the start's memory would be charged to one of the shapes.
			awaitIdleFor(b, internedFor, daemon.Process)
			for _, s := range e.shapes() {
				s.flip(b) // which may build an index, once
				result[costs[s.name]], _ = costOfChanges(b, growthFlips, func(int) []time.Duration { return s.flip(b) }, daemon.Process)
			}
			awaitAllRunning(b, daemon)
			_, result[growthMemory] = memory(b, daemon.Process)
			return result
		}))
	}
	report(b, figures, sizes[0], sizes[1])
	if peak := sizes[1].median(growthMemory); peak > mostMemory {
		b.Errorf("The peak is %.0f MiB, and may be %d", peak, mostMemory)
	}
}
