package command

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/why"
)

func TestOnlyThePrinterColours(t *testing.T) {
	for coloured, want := range map[bool]string{false: `a\x1b[0m` + "\n", true: "\x1b[31m" + `a\x1b[0m` + "\x1b[0m\n"} {
		var out strings.Builder
		if (&printer{w: &out, coloured: coloured}).line(red, "%s", "a\x1b[0m"); out.String() != want {
			t.Errorf("want %q, have %q", want, out.String())
		}
	}
}

func TestJSONIsSafeAndExact(t *testing.T) {
	const hostile = "\x1b\x7f\u009b\u202e\U000e0001 é"
	var out strings.Builder
	var back string
	if err := newPrinter(&out).data(asJSON, hostile); err != nil || json.Unmarshal([]byte(out.String()), &back) != nil || back != hostile {
		t.Errorf("%q came back as %q, %v", hostile, back, err)
	}
	if strings.ContainsAny(out.String(), "\x1b\x7f\u009b\u202e\U000e0001") {
		t.Errorf("%q is not escaped", out.String())
	}
}

func TestALongChainIsCut(t *testing.T) {
	pods := slices.Repeat([]why.Cause{{Reason: "PodUnready", Message: "a pod is unready.", Try: "look"}}, mostCauses+2)
	var out strings.Builder
	newPrinter(&out).cause(red, why.Cause{Message: "it is stuck", Causes: []why.Cause{{Message: "it lacks pods", Causes: pods}}}, 0, true)
	want := "it is stuck:\n  it lacks pods;\n    a pod is unready.\n      Try: look\n" + strings.Repeat("    a pod is unready.\n", mostCauses-1) + "    and 2 more, which -o yaml lists.\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
