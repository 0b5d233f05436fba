// Package gallery stages broken situations under Reeve and the real scheduler. For each, kubectl reeve why must name
// the root cause, and the command that it prints must clear it. Kubelets and the CSI driver are simulated.
package gallery

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemetrics"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// situation is one thing that is broken. NS in any of its texts stands for its namespace.
type situation struct {
	stage func(scene)
	// object is what is asked about. root is the reason of the root cause, and says are parts of the answer.
	object, root string
	says         []string
	// advice is part of the printed command that is followed. fill has its words in capitals and their values, in
	// pairs, and edit is the sed script that plays the person at kubectl edit.
	advice, edit string
	fill         []string
	// after checks what else the advice must have done.
	after func(scene)
	// gone means that the object is to go, and not to become well.
	gone bool
	// unlisted is for what a sweep rightly passes over, and admin for what needs more than reeve:reader.
	unlisted, admin bool
}

// fixtures give the user who asks the questions the shipped role reeve:reader, and no other.
const fixtures = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: why},
  roleRef: {kind: ClusterRole, name: "reeve:reader"}, subjects: [{kind: User, name: reader}]}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: ` + driver + `}`

// podRanges is how many Nodes can have one.
const podRanges = 32

// gallery is the cluster that all situations share.
type gallery struct {
	*harness.Env
	plugin  string
	metrics *fakemetrics.Server
}

func TestGallery(t *testing.T) {
	g, manager := start(t)
	t.Run("doctor in stock's place", func(t *testing.T) { testDoctor(g.newScene(t)) })
	t.Run("one dead manager is one finding", func(sub *testing.T) {
		testDeadManager(g.newScene(sub), manager, func() { g.startManager(t) })
	})
	for name, s := range clusterWide { // one at a time, since each would disturb the others
		t.Run(name, func(t *testing.T) { s.play(g.newScene(t)) })
	}
	// Before the other situations add their Nodes, since a Plant cannot keep its pods off those.
	for name, s := range children {
		t.Run(name, func(t *testing.T) { s.play(g.newScene(t)) })
	}
	t.Run("routes of Plants and GameServers", func(t *testing.T) { testParents(g.newScene(t)) })
	all := map[string]func(scene){
		"one webhook is one finding": testGrouping, "unseen is not well": testUnseen, "what is well": testWell,
		"what no command mends": testUnmendable,
	}
	for _, group := range []map[string]situation{containers, scheduling, admission, workloads, autoscaling, storage, network, deletion, credentials} {
		for name, s := range group {
			all[name] = s.play
		}
	}
	if harness.Try(g.AtLeast(37)).Must(t) {
		all["a device taint"] = testDeviceTaint
		for name, s := range newestKinds {
			all[name] = s.play
		}
	}
	for name, test := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(g.newScene(t))
		})
	}
}

func start(t *testing.T) (gallery, *harness.Daemon) {
	t.Helper()
	script := exec.CommandContext(
		t.Context(),
		filepath.Join(harness.Try(cluster.Root()).Must(t), "hack", "control-plane.sh"),
		"kube-scheduler",
	)
	script.Stderr = os.Stderr
	harness.Try(script.Output()).Must(t)

	c := harness.StartCluster(t)
	harness.Try(c.ServePodGroups(t.Context())).Must(t)
	g := gallery{Env: &harness.Env{Cluster: c, Program: os.Getenv("REEVE_DAEMON")}, metrics: &fakemetrics.Server{}}
	if g.Program == "" {
		g.Program = harness.Try(cluster.BuildReeve(t.Context(), c.Dir, "-race")).Must(t)
	}
	if g.plugin = os.Getenv("REEVE_PLUGIN"); g.plugin == "" {
		g.plugin = harness.Try(cluster.Build(t.Context(), c.Dir, "./cmd/kubectl-reeve", "-race")).Must(t)
	}
	harness.InstallCRDs(
		t,
		c,
		harness.Try(c.ReeveCRDs()).Must(t),
		objects.GameServer.CRD(),
		harness.Try(c.GatewayCRDs(t.Context(), "httproutes")).Must(t),
		harness.Try(c.GatewayCRDs(t.Context(), "gateways")).Must(t),
	)
	g.metrics.Serve(t, c)
	harness.Try(g.Kubectl(t.Context(), "", "apply", "-f", "build/manifests/rbac/reader.yaml")).Must(t)
	g.Apply(t, fixtures)
	roles := harness.Try(exec.CommandContext(t.Context(), g.plugin, "manifests", "--in-place", addOns,
		"--kubeconfig="+c.Kubeconfig).Output()).Must(t)
	harness.Try(g.Kubectl(t.Context(), string(roles), "apply", "--server-side", "--force-conflicts", "-f", "-")).Must(t)

	manager := g.startManager(t)
	scheduler := harness.Try(c.StartProcess(filepath.Join(c.Programs, "kube-scheduler"), "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false")).
		Must(t)
	t.Cleanup(scheduler.Kill)
	simulate(t, g)
	g.newScene(t).node("worker", "shared")
	return g, manager
}

const addOns = "--controllers=plant-controller,gameserver-ingress-controller"

func (g gallery) startManager(t *testing.T) *harness.Daemon {
	t.Helper()
	// The situations say themselves which Nodes are down.
	daemon := g.StartInPlace(
		t,
		"--controllers=*,-node-lifecycle-controller",
		addOns,
		"--allocate-node-cidrs",
		"--cluster-cidr=10.244.0.0/23",
		"--node-cidr-mask-size=28",
		"--leader-elect-lease-duration=5m",
		"--leader-elect-renew-deadline=4m", // a busy machine is no situation of ours
		"--horizontal-pod-autoscaler-sync-period=2s",
		"--horizontal-pod-autoscaler-cpu-initialization-period=0s",
	)
	daemon.MayBeDenied = regexp.MustCompile(`quota|PriorityClass|RuntimeClass|PodSecurity`)
	daemon.AwaitState(t, "plant-controller", "running", "")
	return daemon
}

func (s situation) play(sc scene) {
	s.stage(sc)
	object, as := sc.own(s.object), "--as=reader"
	if s.admin {
		as = "--as="
	}
	var printed string
	sc.eventually(func() error {
		r := sc.why(object, as)
		printed = r.printed
		return r.check(1, sc.ownAll(append(s.says, s.advice))...)
	})
	sc.T.Logf("$ kubectl reeve why %s\n%s", object, printed)

	sc.eventually(func() error {
		if r := sc.why(object, as, "-o", "json"); !slices.Contains(rootsOf(decode[answer](sc.T, r).Verdicts), s.root) {
			return fmt.Errorf("no root cause is %s:\n%s", s.root, r.printed)
		}
		return nil
	})
	if !s.unlisted {
		sc.eventually(func() error { return sc.listed(object, s.root, as) })
	}

	sc.follow(printed, s)
	sc.eventually(func() error {
		if s.gone {
			return sc.why(object, as).check(2, "there is no ")
		}
		return sc.why(object, as).check(0)
	})
	if s.after != nil {
		s.after(sc)
	}
}

// listed checks that a sweep files an object under a root cause. The object has the full name of its kind.
func (s scene) listed(object, root, as string) error {
	kind, name, _ := strings.Cut(object, "/")
	want, r := kind+"/"+s.Name+"/"+name, result{}
	if strings.HasPrefix(name, s.Name) { // it has no namespace
		want, r = object, s.why("-A", as, "-o", "json")
	} else {
		r = s.why(as, "-o", "json")
	}
	if !slices.ContainsFunc(
		decode[report](s.T, r).Findings,
		func(f finding) bool { return f.Reason == root && slices.Contains(f.Objects, want) },
	) {
		return fmt.Errorf("no finding has %s under %s:\n%.6000s", want, root, r.printed)
	}
	return r.check(1)
}

// follow runs a printed command in a shell, as a person would who has pasted it.
func (s scene) follow(printed string, how situation) {
	s.T.Helper()
	for line := range strings.Lines(printed) {
		if command, isAdvice := strings.CutPrefix(
			strings.TrimSpace(line),
			"Try: ",
		); isAdvice &&
			strings.Contains(command, s.own(how.advice)) {
			command = strings.NewReplacer(s.ownAll(how.fill)...).Replace(command)
			s.eventually(func() error { // an edit can lose to a write of the status
				return s.run([]string{"KUBE_EDITOR=sed -i " + how.edit}, "sh", "-ec", command).
					check(0)
			})
			return
		}
	}
	s.T.Fatalf("No advice has %q:\n%s", how.advice, printed)
}

type cause struct {
	Reason       string
	Note, Unseen bool
	Causes       []cause
}

type answer struct{ Verdicts []cause }

type finding struct {
	Reason, Message string
	Objects         []string
}

type report struct{ Findings []finding }

// rootsOf returns the reasons at the ends of the chains.
func rootsOf(causes []cause) (roots []string) {
	for _, c := range causes {
		if below := rootsOf(c.Causes); c.Note || c.Unseen {
			continue
		} else if len(below) == 0 {
			roots = append(roots, c.Reason)
		} else {
			roots = append(roots, below...)
		}
	}
	return roots
}
