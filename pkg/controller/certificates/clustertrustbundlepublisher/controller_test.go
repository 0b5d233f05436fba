package clustertrustbundlepublisher

import (
	"crypto/ed25519"
	"strings"
	"testing"

	certutil "k8s.io/client-go/util/cert"
)

func TestName(t *testing.T) {
	if have := Name("abc"); have != "kubernetes.io:kube-apiserver-serving:ba7816bf8f01cfea414140de" {
		t.Error(have)
	}
}

func TestChoose(t *testing.T) {
	authority := func(name string) string {
		ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, ed25519.NewKeyFromSeed(make([]byte, 32)))
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := certutil.EncodeCertificates(ca)
		return string(encoded)
	}
	object := func(name, bundle string) *trustBundle {
		return &trustBundle{Object: map[string]any{"metadata": map[string]any{"name": name}, "spec": map[string]any{"trustBundle": bundle}}}
	}
	ours, other := authority("ours"), authority("other")
	right, edited, stale := object(Name(ours), ours), object(Name(ours), other), object(Name(other), other)
	equivalent := object("a", strings.ReplaceAll(ours, "\n", "\r\n"))
	for name, test := range map[string]struct {
		existing []*trustBundle
		kept     *trustBundle
		right    bool
	}{
		"none":                        {},
		"only an older one":           {existing: []*trustBundle{stale}},
		"ours among others":           {[]*trustBundle{stale, equivalent, right}, right, true},
		"ours, edited":                {[]*trustBundle{edited}, edited, false},
		"other bytes of the same CAs": {[]*trustBundle{stale, equivalent}, equivalent, true},
	} {
		if kept, right := choose(test.existing, ours); kept != test.kept || right != test.right {
			t.Errorf("%s: it keeps %v, which is right: %t", name, kept, right)
		}
	}
}
