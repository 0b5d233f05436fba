package gallery

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// scene is one situation's namespace. What has no namespace begins with its name.
type scene struct {
	harness.Space
	gallery gallery
}

func (g gallery) newScene(tb testing.TB) scene {
	tb.Helper()
	return scene{g.NewSpace(tb), g}
}

func (s scene) own(text string) string { return strings.ReplaceAll(text, "NS", s.Name) }

func (s scene) ownAll(texts []string) (own []string) {
	for _, text := range texts {
		own = append(own, s.own(text))
	}
	return own
}

// make creates objects, each as "Kind/name fields".
func (s scene) make(objects ...string) {
	s.T.Helper()
	for _, object := range objects {
		name, fields, _ := strings.Cut(s.own(object), " ")
		s.Create(name, fields)
	}
}

// with is the stage of a situation that needs only some objects.
func with(objects ...string) func(scene) { return func(s scene) { s.make(objects...) } }

// manifest creates an object of any kind.
func (s scene) manifest(text string) {
	s.T.Helper()
	s.Run(s.own(text), "create", "--validate=false", "-f", "-")
}

func (s scene) kubectl(arguments string) {
	s.T.Helper()
	s.Run("", strings.Fields(s.own(arguments))...)
}

// node registers a ready Node until the test ends.
func (s scene) node(name, pool string) {
	s.T.Helper()
	node := objects.MachineNode(s.own(name), "", s.own(pool))
	node.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	node.Status.Capacity = corev1.ResourceList{
		"cpu":    resource.MustParse("64"),
		"memory": resource.MustParse("64Gi"),
		"pods":   resource.MustParse("500"),
	}
	harness.Try(s.Client.CoreV1().Nodes().Create(s.T.Context(), node, metav1.CreateOptions{})).Must(s.T)
	s.Patch("Node/"+node.Name, "spec: {taints: null}") // admission has tainted it as not ready
	s.T.Cleanup(func() {
		_ = s.Client.CoreV1().
			Nodes().
			Delete(context.WithoutCancel(s.T.Context()), node.Name, metav1.DeleteOptions{})
		// the advice may have
	})
}

// kill makes a Node look as it does once its kubelet has fallen silent.
func (s scene) kill(node string) {
	s.T.Helper()
	harness.Must(
		s.T,
		objects.SetNodeCondition(
			s.T.Context(),
			s.Client,
			s.own(node),
			corev1.NodeReady,
			corev1.ConditionUnknown,
			time.Now().Add(-10*time.Minute),
		),
	)
}

func (s scene) awaitReady(workload string, replicas string) {
	s.T.Helper()
	s.Await(workload, "{.status.readyReplicas}", replicas)
}

// podSpec has one container. container and more are further fields, and may replace the image or the pool.
func podSpec(container, more string) string {
	if !strings.Contains(container, "image:") {
		container = "image: app, " + container
	}
	if !strings.Contains(more, "nodeSelector:") {
		more = "nodeSelector: {pool: shared}, " + more
	}
	return "{containers: [{name: app, " + container + "}], " + more + "}"
}

func pod(name, container, more string) string {
	return "Pod/" + name + " spec: " + podSpec(container, more)
}

// workload is a Deployment, a StatefulSet or the like, whose pods have its name for the label app.
func workload(object, spec, container, more string) string {
	_, name, _ := strings.Cut(object, "/")
	return fmt.Sprintf(
		"%s spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %s}, %s}",
		object,
		name,
		podSpec(container, more),
		spec,
	)
}

func web(container, more string) string { return workload("Deployment/web", "", container, more) }

type result struct {
	command, printed string
	code             int
}

func (s scene) why(arguments ...string) result {
	s.T.Helper()
	return s.run(nil, s.gallery.plugin, append([]string{"why", "-n", s.Name}, arguments...)...)
}

func (s scene) run(variables []string, program string, arguments ...string) result {
	s.T.Helper()
	cmd := exec.CommandContext(s.T.Context(), program, arguments...)
	cmd.Env = slices.Concat(os.Environ(), variables, []string{
		"GORACE=atexit_sleep_ms=0",
		"KUBECONFIG=" + s.Kubeconfig,
		"KUBECACHEDIR=" + s.Dir + "/kubectl-cache",
		"KUBERC=off",
		"TMPDIR=" + s.Dir,
		"PATH=" + s.Programs + string(os.PathListSeparator) + os.Getenv("PATH"),
	})
	printed, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		harness.Must(s.T, err)
	}
	return result{strings.Join(arguments, " "), string(printed), cmd.ProcessState.ExitCode()}
}

// check wants an exit code and some texts, in which line ends and indentation count as one space. A text after ! must be absent.
func (r result) check(code int, texts ...string) error {
	flowed := strings.Join(strings.Fields(r.printed), " ")
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(flowed, text) == absent {
			return fmt.Errorf("%s: %q should be there: %t\n%s", r.command, text, !absent, r.printed)
		}
	}
	if r.code != code {
		return fmt.Errorf("%s: want exit code %d, have %d\n%s", r.command, code, r.code, r.printed)
	}
	return nil
}

// eventually is for a check that starts a program. At the harness's pace, those would starve the cluster.
func (s scene) eventually(check func() error) {
	s.T.Helper()
	var last error
	timeout := wait.PollUntilContextTimeout(
		s.T.Context(),
		2*time.Second,
		2*harness.Timeout,
		true,
		func(context.Context) (bool, error) {
			last = check()
			return last == nil, nil
		},
	)
	harness.Must(s.T, cmp.Or(last, timeout))
}

// await repeats a question until its answer passes check.
func (s scene) await(arguments string, code int, texts ...string) result {
	s.T.Helper()
	var r result
	s.eventually(func() error {
		r = s.why(strings.Fields(s.own(arguments))...)
		return r.check(code, s.ownAll(texts)...)
	})
	s.T.Logf("$ kubectl reeve %s\n%s", r.command, r.printed)
	return r
}

func decode[T answer | report](tb testing.TB, r result) (value T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(r.printed), &value); err != nil {
		tb.Fatalf("%s: %v\n%s", r.command, err, r.printed)
	}
	return value
}
