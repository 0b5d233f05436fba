package disruption

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func TestSumScales(t *testing.T) {
	known := map[string]owner{
		"old": {uid: "deployment", replicas: 3}, "new": {uid: "deployment", replicas: 3},
		"set": {uid: "set", replicas: 2}, "huge": {uid: "huge", replicas: math.MaxInt32},
	}
	find := func(_ context.Context, ref reference) (owner, error) {
		if found, ok := known[ref.name]; ok {
			return found, nil
		}
		return owner{}, errors.New("unknown")
	}
	// Each pod is "name:owner".
	for pods, want := range map[string]struct {
		replicas       int32
		unmanaged, err string
	}{
		"a:old b:new c:new d:set":  {replicas: 5},
		"c: a:set b:":              {replicas: 2, unmanaged: "b c"},
		"a:huge b:set":             {replicas: math.MaxInt32},
		"d:job c:cron b:job a:set": {err: `pod "b" is controlled by Kind "job": unknown`},
	} {
		var input []*podcache.Pod
		for text := range strings.FieldsSeq(pods) {
			name, ownerName, _ := strings.Cut(text, ":")
			pod := readyPod(name)
			if ownerName != "" {
				pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Kind", Name: ownerName, Controller: new(true)}}
			}
			input = append(input, pod)
		}
		have, err := sumScales(t.Context(), input, find)
		if have.replicas != want.replicas || !slices.Equal(have.unmanaged, strings.Fields(want.unmanaged)) || (err == nil) != (want.err == "") || err != nil && err.Error() != want.err {
			t.Errorf("%s: want %+v, have %+v, %v", pods, want, have, err)
		}
	}
}
