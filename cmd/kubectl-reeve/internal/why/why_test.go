package why

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
)

func TestParseTarget(t *testing.T) {
	for typed, want := range map[string]string{
		"no/n3":                  "node n3",
		"Nodes,n3":               "node n3",
		"PDB / web":              "poddisruptionbudget web",
		"pdb,shop/web":           "poddisruptionbudget shop/web",
		"deployments.apps/web":   "deployment web",
		"gs.v1.agones.dev/a.b":   "gameserver a.b",
		"services.serving.dev/a": "services.serving.dev a",
		"node/shop/n3":           "a node has no namespace",
		"node/":                  "name one object",
		"":                       "name one object",
		"node/a,node/b":          "name one object",
		"pod,shop,web-1":         "name one object",
	} {
		kind, key, err := ParseTarget(strings.Split(typed, ","))
		have := kind.Name + " " + key.String()
		if err != nil {
			have = err.Error()
		}
		if !strings.HasPrefix(have, want) {
			t.Errorf("%q: want %q, have %q", typed, want, have)
		}
	}
}

func TestAilment(t *testing.T) {
	now := time.Date(2026, 1, 1, 1, 0, 0, 0, time.UTC)
	for fields, want := range map[string]string{
		`{spec: {nodeName: ""}}`: "has had no node for 5m (no scheduler has answered)",
		`{}`:                     "unready for 5m (no word from the kubelet on n1)",
		`status: {phase: Failed, reason: Evicted}`: "has finished (Failed: Evicted)",
		`status: {containerStatuses: [{name: a, ready: true}, {name: b, state: {waiting: {reason: CrashLoopBackOff}}}]}`:    "(CrashLoopBackOff) kubectl -n shop logs web -c b --previous",
		`status: {containerStatuses: [{name: a, state: {running: {}}}]}`:                                                    "container a runs, and does not pass its probes",
		`status: {containerStatuses: [{name: a, state: {terminated: {exitCode: 137}}}]}`:                                    "container a exited with code 137",
		`status: {initContainerStatuses: [{name: i, state: {running: {}}}], containerStatuses: [{state: {waiting: {}}}]}`:   "init container i is still running",
		`status: {conditions: [{type: Ready, reason: ReadinessGatesNotReady, lastTransitionTime: "2026-01-01T00:59:30Z"}]}`: "unready for 30s (ReadinessGatesNotReady)",
		`metadata: {deletionTimestamp: "2026-01-01T01:00:20Z"}`:                                                             "is terminating, and has 20s left",
		`metadata: {deletionTimestamp: "2026-01-01T00:50:00Z"}`:                                                             "should have gone 10m ago, and the kubelet on n1",
	} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:         "shop",
				Name:              "web",
				CreationTimestamp: metav1.NewTime(now.Add(-5 * time.Minute)),
			},
			Spec: corev1.PodSpec{NodeName: "n1"},
		}
		if err := yaml.UnmarshalStrict([]byte(fields), pod); err != nil {
			t.Fatal(err)
		}
		if cause := symptom(pod, now); !strings.Contains(cause.Message+" "+cause.Try, want) {
			t.Errorf("%s: want %q, have %+v", fields, want, cause)
		}
	}
}

func TestEachBlamedControllerExists(t *testing.T) {
	for _, name := range []string{
		approverController, attributesClassProtection, autoscalerController, bootstrapSigner, daemonSetController, ephemeralController,
		garbageCollector, jobController, migrator, mirroringController, podGroupProtection, policyStatusController, quotaController,
		replicationController, roleAggregation, serviceAccountController, serviceCIDRController, signerController, statefulSetController,
		tokenController, ttlAfterFinishedController, volumeProtection,
	} {
		if !controllers.All().Has(name) {
			t.Errorf("There is no %s", name)
		}
	}
}

func TestFindingsAreGroupedByRootCause(t *testing.T) {
	shared := because("Shared", "the webhook is down").shared()
	own := because("Own", "it is broken")
	g := newGrouping()
	for name, causes := range map[string][]Cause{
		"a": {shared, note("Note", "a remark"), shared},
		"b": {because("Between", "it waits").from(shared)},
		"c": {own.from(note("Note", "a remark"), unseen("the rest", errors.New("no right")))},
		"d": {own},
		"e": {because("Starting", "pods start").shared().asMinor()},
		"f": {because("Starting", "pods start").shared().asMinor()},
		"g": {note("Note", "a remark")},
	} {
		obj := &metav1.ObjectMeta{Namespace: "shop", Name: name}
		g.add(Kind{Name: "app"}, obj, []Verdict{decide(because("Well", "well"), because("Stuck", "stuck"), causes)}, nil)
	}
	r := g.report("shop")
	var have []string
	for _, f := range r.Findings {
		have = append(have, fmt.Sprint(f.Message, f.Objects))
	}
	want := []string{
		"the webhook is down[app/shop/a app/shop/b]",
		"app shop/c: it is broken[app/shop/c]",
		"app shop/d: it is broken[app/shop/d]",
		"pods start[app/shop/e app/shop/f]",
	}
	if !slices.Equal(have, want) || r.Checked != 7 || r.Stuck != 6 || !slices.Equal(r.Unseen, []string{"no right"}) {
		t.Errorf("Want %q, have %q in %+v", want, have, r)
	}
	if example := r.Findings[0].Example; example.Causes[0].Reason != "Between" {
		t.Errorf("The example is not the longest chain: %+v", example)
	}
}

func TestAdviceKeepsNamesAsWords(t *testing.T) {
	if have, want := command(
		"delete",
		"csr",
		&metav1.ObjectMeta{Name: "--all; it's"},
	), `kubectl delete 'csr/--all; it'\''s'`; have != want {
		t.Errorf("Want %s, have %s", want, have)
	}
}

func TestEventsOfOneSecondKeepTheirOrder(t *testing.T) {
	event := func(second int64, version string) *corev1.Event {
		return &corev1.Event{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}, LastTimestamp: metav1.Unix(second, 0)}
	}
	if byLastSeen(event(1, "9"), event(1, "10")) >= 0 {
		t.Error("Within a second, the event that was written last is not the newest")
	}
	if byLastSeen(event(1, "10"), event(2, "9")) >= 0 {
		t.Error("An event that was written late counts as newer than it is")
	}
}

// hasRead makes an inquiry that has read one object, and needs no server for it.
func hasRead[T metav1.Object](a api[T], obj T, err error, namespace, name string) *inquiry {
	q := &inquiry{}
	_, _ = remember(q, a.key("get", namespace, name), func() (T, error) { return obj, err })
	return q
}

func TestAnOldRefusalIsLookedUp(t *testing.T) {
	const (
		account  = `serviceaccount "a" not found`
		priority = "no PriorityClass with name a was found"
		runtime  = `pod rejected: RuntimeClass "a" not found`
	)
	for _, test := range []struct {
		q             *inquiry
		message, want string
	}{
		{hasRead(accounts, nil, nil, "shop", "a"), account, "AccountMissing"},
		{hasRead(accounts, &corev1.ServiceAccount{}, nil, "shop", "a"), account, "NotRetried"},
		{hasRead(priorityClasses, nil, nil, "", "a"), priority, "PriorityClassMissing"},
		{hasRead(priorityClasses, &metadata{}, nil, "", "a"), priority, "NotRetried"},
		{hasRead(priorityClasses, nil, errors.New("no right"), "", "a"), priority, "Unseen"},
		{hasRead(runtimeClasses, nil, nil, "", "a"), runtime, "RuntimeClassMissing"},
		{hasRead(runtimeClasses, &metadata{}, nil, "", "a"), runtime, "NotRetried"},
	} {
		said := test.q.refusal(Cause{}, &metav1.ObjectMeta{Namespace: "shop"}, test.message)
		if len(said.Causes) != 1 || said.Causes[0].Reason != test.want {
			t.Errorf("%s: want %s, have %+v", test.message, test.want, said.Causes)
		}
	}
}
