package bootstrap

import (
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func token(id, key, value string) *corev1.Secret {
	data := map[string][]byte{idKey: []byte(id), secretKey: []byte("0123456789abcdef"), signingKey: []byte("true")}
	data[key] = []byte(value)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + id}, Data: data}
}

func TestCheckUsable(t *testing.T) {
	for _, test := range []struct{ id, key, value, refusal string }{
		{"abcdef", "expiration", "", ""},
		{"abcdef", "expiration", "2030-01-01T00:00:01Z", ""},
		{"abcdef", "expiration", "2030-01-01T01:00:00+01:00", "expiration has passed"},
		{"abcdef", "expiration", "2031-01-01", "RFC 3339"},
		{"ABCDEF", "expiration", "", "its name"},
		{"abcdefg", "expiration", "", "its name"},
		{"abcdef", idKey, "fedcba", "end of its name"},
		{"abcdef", secretKey, "", "no token-secret"},
		{"abcdef", signingKey, "True", "must be true"},
	} {
		err := CheckUsable(token(test.id, test.key, test.value), now)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestSigned(t *testing.T) {
	data := map[string]string{"kubeconfig": "kind: Config", "note": "kept", "jws-kubeconfig-abcdef": "stale", "jws-kubeconfig-gone00": "a", "jws-kubeconfig-unused": "b"}
	tokens := []corev1.Secret{*token("abcdef", "", ""), *token("unused", signingKey, "false")}
	have := signed(data, tokens, now, func(token *corev1.Secret, _ string) string { return sign(token, data["kubeconfig"]) })
	want := map[string]string{"kubeconfig": "kind: Config", "note": "kept", "jws-kubeconfig-abcdef": "eyJhbGciOiJIUzI1NiIsImtpZCI6ImFiY2RlZiJ9..5IxTJZuUi-RG4VduNRNzZYa2uID5-Tra1OrvgeNVHM4"}
	if !maps.Equal(have, want) || len(data) != 5 {
		t.Errorf("%v has become %v", data, have)
	}
}
