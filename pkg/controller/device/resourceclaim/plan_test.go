package resourceclaim

import (
	"fmt"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

func TestRelease(t *testing.T) {
	const protected, deleted = "finalizers: [resource.kubernetes.io/delete-protection]", ", deletionTimestamp: '2020-01-01T00:00:00Z'"
	for name, test := range map[string]struct{ metadata, status, want string }{
		"a pod that runs":           {protected + deleted, "allocation: {}, reservedFor: [{uid: running}]", ""},
		"one of two is done":        {protected, "allocation: {}, reservedFor: [{uid: running}, {uid: done}]", "1 reserved, allocated"},
		"the last is done":          {protected, "allocation: {}, reservedFor: [{uid: done}]", "0 reserved; finalizer"},
		"another's allocation":      {"", "allocation: {}, reservedFor: [{uid: done}]", "0 reserved, allocated"},
		"the scheduler is half-way": {protected, "allocation: {}", ""},
		"deleted, and allocated":    {protected + deleted, "allocation: {}", "0 reserved; finalizer"},
		"deleted":                   {protected + deleted, "", "; finalizer"},
	} {
		var claim resourcev1.ResourceClaim
		if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{metadata: {%s}, status: {%s}}", test.metadata, test.status), &claim); err != nil {
			t.Fatal(err)
		}
		r, have := planRelease(&claim, []types.UID{"done"}), ""
		if r.status != nil {
			if have = fmt.Sprint(len(r.status.ReservedFor), " reserved"); r.status.Allocation != nil {
				have += ", allocated"
			}
		}
		if r.dropFinalizer {
			have += "; finalizer"
		}
		if have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}

func TestEveryPrefixMakesAValidName(t *testing.T) {
	if prefix := namePrefix("web", "gpu"); prefix != "web-gpu-" {
		t.Error(prefix)
	}
	for length := 1; length < 126; length++ {
		for _, entry := range []string{"a", strings.Repeat("b", 63)} {
			name := namePrefix(strings.Repeat("p.", length)+"p", entry) + "abcde"
			if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 || len(name) > 63 {
				t.Errorf("%s: %v", name, problems)
			}
		}
	}
}
