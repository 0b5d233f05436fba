package daemon

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const discarded = "Discarding all caches"

var cached = []string{"pods", "deployments", "replicasets", "services", "endpointslices"}

// restored is a cluster with a leader, its standby and a daemon with no election, behind one load balancer.
type restored struct {
	harness.Space
	link    *cluster.Link
	daemons []*harness.Daemon
}

func TestRestoringEtcd(t *testing.T) {
	t.Parallel()
	e := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, e.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	e.SetMirrorPod(t, "cp-1", e.StockForTheRest(t))
	r := restored{Space: e.NewSpace(t), link: harness.Try(e.StartLink(t.Context())).Must(t)}
	replica := append([]string{"--controllers=deployment,replicaset"}, quickLease...)
	for _, flags := range [][]string{replica, replica, {"--controllers=endpointslice", "--leader-elect=false"}} {
		daemon := e.StartAt(t, r.link.URL(), append(slices.Clone(flags), cluster.Undeclared, "--v=2")...)
		awaitCode(t, daemon, "/readyz", http.StatusOK)
		r.daemons = append(r.daemons, daemon)
	}
	r.Create("Node/node-1", "{}")
	r.Create("Service/web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	r.Create("Deployment/web", deployment("web"))
	r.scale(2)

	t.Log("A connection that breaks costs a leader its catch-ups, and fills no cache again.")
	mark, before := r.Mark(t), r.catchUps()
	r.outage(func() {})
	r.scale(3)
	var lists []cluster.Request
	for _, request := range harness.Try(r.RequestsSince(mark)).Must(t) {
		ofCache := request.Namespace == "" && slices.Contains(cached, request.Resource)
		if ofCache && (request.Verb == "list" && !strings.HasSuffix(request.URI, "limit=1") ||
			request.Open && strings.Contains(request.URI, "sendInitialEvents")) { // the ends of the first streams are recorded too
			lists = append(lists, request)
		}
	}
	harness.Eventually(t, func(context.Context) error {
		if n := r.catchUps() - before; len(lists) > n {
			return fmt.Errorf("%d catch-ups do not account for %s", n, lists)
		}
		return nil
	})

	t.Log("An API server that restarts has the same history.")
	r.outage(func() {
		r.KillAPIServer()
		harness.Must(t, r.StartAPIServer(t.Context()))
	})
	r.scale(2)
	r.wantDiscards(0)

	t.Log("Versions run backwards.")
	restore := r.backUpAndGoOn()
	r.outage(func() {
		harness.Must(t, restore(t.Context()))
		mark = r.Mark(t)
	})
	r.scale(4)
	r.wantDiscards(1)
	for _, write := range r.WritesSince(t, mark, r.Name) {
		if strings.HasPrefix(write.Name, "lost") {
			t.Errorf("A cache from before the restore led to %s", write)
		}
	}

	t.Log("They have passed the lost ones again by the time that the daemons are back.")
	restore = r.backUpAndGoOn()
	r.outage(func() {
		harness.Must(t, restore(t.Context()))
		r.Patch("Deployment/web", "spec: {replicas: 1}")
		r.write(2 * lostWrites)
	})
	r.awaitEndpoints("web", 1)
	r.wantDiscards(2)

	t.Log("The standby's caches are of the present too.")
	r.daemons[0].Stop(t)
	r.scale(2)
}

func deployment(name string) string {
	return fmt.Sprintf("spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {nodeName: node-1, terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}]}}}", name)
}

// lostWrites is more than an API server makes as it starts.
const lostWrites = 200

// backUpAndGoOn then makes writes for the restore to lose, the last of which every daemon sees.
func (r restored) backUpAndGoOn() (restore func(context.Context) error) {
	r.T.Helper()
	restore = harness.Try(r.BackUpEtcd(r.T.Context())).Must(r.T)
	r.write(lostWrites)
	r.Create("Service/lost", "spec: {selector: {app: lost}, ports: [{port: 80}]}")
	r.Create("Deployment/lost", deployment("lost"))
	r.awaitEndpoints("lost", 1)
	return restore
}

func (r restored) write(count int) {
	r.T.Helper()
	for i := range count {
		r.Patch("Namespace/"+r.Name, fmt.Sprintf(`metadata: {annotations: {write: "%d"}}`, i))
	}
}

// outage keeps the daemons from the API server during a step, as a load balancer does that waits for /readyz.
func (r restored) outage(during func()) {
	r.T.Helper()
	r.link.Set(cluster.Weather{Cut: true})
	for _, daemon := range r.daemons {
		awaitCode(r.T, daemon, "/readyz", http.StatusInternalServerError)
	}
	during()
	r.link.Set(cluster.Weather{})
	for _, daemon := range r.daemons {
		awaitCode(r.T, daemon, "/readyz", http.StatusOK)
	}
}

func (r restored) scale(replicas int) {
	r.T.Helper()
	r.Patch("Deployment/web", fmt.Sprintf("spec: {replicas: %d}", replicas))
	r.awaitEndpoints("web", replicas)
}

// awaitEndpoints also gives pods their addresses. Simulated nodes would not notice the restore.
func (r restored) awaitEndpoints(app string, want int) {
	r.T.Helper()
	r.Await("Deployment/"+app, "{.status.replicas}", strconv.Itoa(want))
	for i, pod := range harness.Try(r.ReadAll(r.T.Context(), "Pod", "{.metadata.name}")).Must(r.T) {
		if r.Read("Pod/"+pod, "{.status.podIP}") == "" {
			r.Patch("Pod/"+pod, fmt.Sprintf("status: {podIP: 10.0.0.%d}", i+1), "status")
		}
	}
	harness.Eventually(r.T, func(ctx context.Context) error {
		pods, err := r.ReadAll(ctx, "EndpointSlice", "{.endpoints[*].targetRef.name}")
		if have := strings.Count(strings.Join(pods, " "), app+"-"); err == nil && have != want {
			return fmt.Errorf("want %d pods of %s in the slices, have %q", want, app, pods)
		}
		return err
	})
}

func (r restored) wantDiscards(want int) {
	r.T.Helper()
	for i, daemon := range r.daemons {
		if have := strings.Count(daemon.Log(), discarded); have != want {
			r.T.Errorf("Daemon %d has discarded its caches %d times, not %d", i, have, want)
		}
	}
}

// catchUps counts those that have succeeded, each of which lists once in so small a cluster.
func (r restored) catchUps() (n int) {
	done := regexp.MustCompile(`"Checked a cache against the server".* cache="(` + strings.Join(cached, "|") + `)[".].* err=null`)
	for _, daemon := range r.daemons {
		n += len(done.FindAllString(daemon.Log(), -1))
	}
	return n
}
