package stock

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var budgets = Controller{Name: "disruption-controller", Aliases: []string{"disruption"}}

func TestMirrorPodRuns(t *testing.T) {
	for _, test := range []struct {
		command, args []string
		want          bool
	}{
		{want: true},
		{command: []string{"kcm", "--controllers=*,bootstrapsigner"}, want: true},
		{command: []string{"kcm", "--controllers=*,-disruption"}},
		{command: []string{"kcm", "--controllers=bootstrapsigner"}},
		{command: []string{"kcm", "--controllers="}},
		{command: []string{"kcm", "--controllers=disruption,-disruption-controller"}, want: true},
		{command: []string{"kcm"}, args: []string{"--controllers", "*,-disruption-controller"}},
		{command: []string{"kcm", "--controllers=*", "--controllers=-disruption"}},
		{command: []string{"sh", "-c", "exec kcm --v=2 \\\n --controllers='*,-disruption' >log"}},
		{command: []string{"kcm", "--controllers-other=-disruption"}, want: true},
	} {
		pod := newMirrorPod(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Command: test.command, Args: test.args}}}})
		if have := pod.controllers.Runs(budgets.words()); have != test.want {
			t.Errorf("%q %q: want %t, have %t", test.command, test.args, test.want, have)
		}
	}
}

func TestJudge(t *testing.T) {
	var (
		runs      = mirrorPod{name: "a", node: "cp-1", controllers: []string{"*", "disruption"}}
		letGo     = mirrorPod{name: "b", node: "cp-2.example.com", controllers: []string{"*", "-disruption"}}
		vanished  = func(pod mirrorPod) mirrorPod { pod.vanished = true; return pod }
		pods      = func(pods ...mirrorPod) []mirrorPod { return pods }
		theAdvice = "set --controllers=*,-disruption-controller in"
	)
	for name, test := range map[string]struct {
		evidence
		named      bool
		hold, warn string
	}{
		"nothing shows":                            {},
		"one pod runs it":                          {evidence: evidence{pods: pods(runs, letGo)}, named: true, hold: theAdvice},
		"all have let go":                          {evidence: evidence{pods: pods(letGo), holder: "cp-2_id"}},
		"only a Lease, through *":                  {evidence: evidence{holder: "x"}, hold: "--controllers='*,disruption-controller'"},
		"only a Lease, named":                      {evidence: evidence{holder: "x"}, named: true, warn: "-disruption-controller"},
		"vanished, Lease renewed":                  {evidence: evidence{pods: pods(vanished(runs), letGo), holder: "cp-1_id"}, named: true, hold: "is gone"},
		"vanished, holder unknown":                 {evidence: evidence{pods: pods(vanished(runs), letGo), holder: "cp-20_id"}, hold: "is gone"},
		"vanished after letting go":                {evidence: evidence{pods: pods(vanished(letGo)), holder: "cp-2_id"}},
		"the holder's own pod is being made again": {evidence: evidence{pods: pods(vanished(runs), vanished(letGo)), holder: "cp-2_id"}},
		"vanished, Lease expired":                  {evidence: evidence{pods: pods(vanished(runs))}},
		"replaced by a machine that leads":         {evidence: evidence{pods: pods(vanished(runs), letGo), holder: "CP-2_id"}},
	} {
		controller := budgets
		controller.Named = test.named
		have := judge(test.evidence, controller)
		agrees := func(have, want string) bool { return (have == "") == (want == "") && strings.Contains(have, want) }
		if !agrees(have.Hold, test.hold) || !agrees(have.Warning, test.warn) {
			t.Errorf("%s: want hold %q and warning %q, have %+v", name, test.hold, test.warn, have)
		}
	}
}
