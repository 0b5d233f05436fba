package podtemplate

import (
	"encoding/json"
	"testing"
)

func TestEqual(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{`{"hostname":"a","new":1}`, `{"new":1,"hostname":"a"}`, true},
		{`{"overhead":{"memory":"1Gi"}}`, `{"overhead":{"memory":"1073741824"}}`, true},
		{`{"hostname":"1k"}`, `{"hostname":"1000"}`, false},
		{`{"new":1}`, `{"new":2}`, false},
		{`{"new":1}`, `{}`, false},
		{`{"containers":[{"name":"a","new":["x"]}]}`, `{"containers":[{"name":"a","new":["y"]}]}`, false},
		{`{"hostname":1}`, `{"hostname":1}`, false},
	} {
		if have := Equal(
			Template{Spec: json.RawMessage(test.a)},
			Template{Spec: json.RawMessage(test.b)},
		); have != test.want {
			t.Errorf("%s and %s: want %t, have %t", test.a, test.b, test.want, have)
		}
	}
}
