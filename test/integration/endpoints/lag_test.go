package endpoints

import (
	"net/http"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// hold keeps back the watches of resources until release is called.
func hold(proxy *cluster.Proxy, resources ...string) (release func()) {
	var releases []func()
	for _, resource := range resources {
		releases = append(releases, proxy.Hold(resource))
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func (s space) wantNoFailedWrite(mark cluster.AuditMark) {
	s.T.Helper()
	for _, write := range s.WritesSince(s.T, mark, s.Name) {
		if write.Code >= http.StatusBadRequest {
			s.T.Errorf("Reeve wrote from an old view: %s", write)
		}
	}
}

func TestLaggingWatches(t *testing.T) {
	proxy := env.StartProxy(t)
	start(t, &env, proxy.URL(), "running")

	t.Run("our own writes are unseen", func(t *testing.T) {
		s, mark := newSpace(t), env.Mark(t)
		release := hold(proxy, "endpoints", "endpointslices")
		defer release()
		s.Create("Service/web", webSpec)
		s.await("web", "[]", "")
		s.addPods("a", "b", "c")
		s.await("web", "[a b c]", "a b c")
		s.addPods("d")
		s.await("web", "[a b c] [d]", "a b c d")
		s.Patch("Pod/d", "status: {phase: Failed}", "status")
		s.await("web", "[a b c]", "a b c")
		s.makeUnready("b")
		s.await("web", "[!b a c]", "a c")
		s.wantNoFailedWrite(mark)

		// The API server deletes the Endpoints with the Service, unseen too.
		s.Delete("Service/web")
		s.Create("Service/web", "spec: {selector: {app: none}, ports: [{port: 80}]}")
		s.await("web", "[]", "")
		env.LetLeaderRun(t)
		mark = env.Mark(t)
		release()
		s.WantSilence(mark)
	})

	t.Run("a Service's end is unseen", func(t *testing.T) {
		s := newSpace(t)
		s.Create("Service/web", webSpec)
		s.await("web", "[]", "")
		env.LetLeaderRun(t)
		defer proxy.Hold("services")()
		mark := env.Mark(t)
		s.Delete("Service/web")
		s.Delete("EndpointSlice/" + s.slices("web")[0].Name) // as the garbage collector would
		s.WantSilence(mark)
	})

	t.Run("a zone gains capacity", func(t *testing.T) {
		s := newSpace(t)
		sharesByCapacity(s)
		defer s.Patch("Node/west", "status: {allocatable: {cpu: 4}}", "status")
		s.Patch("Node/west", "status: {allocatable: {cpu: 12}}", "status")
		s.awaitHints("east west west west")
	})
}

// succeed has a standby take over whose watches of some resources have stood still since before change.
func succeed(t *testing.T, s space, resources []string, settled, change func()) {
	t.Helper()
	proxy := env.StartProxy(t)
	first := start(t, &env, env.URL(), "running")
	settled()
	second := start(t, &env, proxy.URL(), "standby")
	t.Cleanup(hold(proxy, resources...))
	change()
	first.Stop(t)
	mark := env.Mark(t)
	awaitState(t, second, "running")
	s.WantSilence(mark)
}

func TestNewLeaderDoubtsItsInputs(t *testing.T) {
	s := newSpace(t)
	s.addPods("a", "b")
	s.addPod("c", s.Name, objects.Labels{"app": "stranded"})
	s.addPod("d", "east", objects.Labels{"app": "other"})
	s.Create("Service/web", webSpec)
	s.Create("Service/stranded", "spec: {selector: {app: stranded}, ports: [{port: 80}]}")
	s.Create("Service/reborn", "spec: {selector: {app: none}, ports: [{port: 80}]}")
	succeed(t, s, []string{"pods", "services", "nodes"}, func() { s.await("reborn", "[]", "") }, func() {
		s.makeUnready("a")
		s.Create("Node/"+s.Name, "metadata: {}")
		s.Delete("Service/reborn")
		for _, name := range []string{"reborn", "new"} {
			s.Create("Service/"+name, "spec: {selector: {app: other}, ports: [{port: 80}]}")
			s.await(name, "[d]", "d")
		}
		s.await("web", "[!a b]", "b")
		s.await("stranded", "[c]", "c")
	})

	// A write that is due is still made, from live reads.
	s.Delete("Endpoints/web")
	s.Delete("EndpointSlice/" + s.slices("web")[0].Name)
	s.await("web", "[!a b]", "b")
}

func TestNewLeaderDoubtsWhatIsPublished(t *testing.T) {
	s := newSpace(t)
	s.addPods("a", "b", "c")
	s.Create("Service/web", webSpec)
	succeed(t, s, []string{"endpoints", "endpointslices"}, func() { s.await("web", "[a b c]", "a b c") }, func() {
		s.addPods("d")
		s.Create("Service/new", webSpec)
		s.await("web", "[a b c] [d]", "a b c d")
		s.await("new", "[a b c] [d]", "a b c d")
	})

	mark := env.Mark(t)
	s.addPods("e")
	s.await("web", "[a b c] [d e]", "a b c d e")
	s.wantNoFailedWrite(mark)
}

func TestLeftoversAndBatches(t *testing.T) {
	s := newSpace(t)
	s.Create("Endpoints/left-over", "metadata: {labels: {endpoints.kubernetes.io/managed-by: endpoint-controller}}")
	s.Create("Endpoints/hand-made", "metadata: {}")
	s.Create("Service/web", webSpec)
	start(t, &env, env.URL(), "running", "--endpoint-updates-batch-period=1h", "--endpointslice-updates-batch-period=1h")
	s.Await("Endpoints/left-over", "{.kind}", harness.Absent)
	s.await("web", "[]", "")
	env.LetLeaderRun(t)

	mark := env.Mark(t)
	s.addPods("a", "b")
	s.WantSilence(mark)
	// A Service's own change does not wait.
	s.Patch("Service/web", "spec: {type: NodePort}")
	s.await("web", "[a b]", "a b")
	s.Want("Endpoints/hand-made", "{.kind}", "Endpoints")
}
