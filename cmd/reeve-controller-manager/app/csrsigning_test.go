package app

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestSigningFlags(t *testing.T) {
	const general, own = "cert-file=a key-file=b", "kubelet-client-cert-file=a kubelet-client-key-file=b"
	for _, test := range []struct{ flags, signers, missing, refusal string }{
		{flags: general, signers: "kube-apiserver-client kube-apiserver-client-kubelet kubelet-serving legacy-unknown"},
		{flags: own, signers: "kube-apiserver-client-kubelet"},
		{flags: "cert-file= key-file=", missing: "key-file"},
		{flags: "key-file=b", missing: "cert-file"},
		{flags: general + " " + own, refusal: "cannot be given with"},
		{flags: "kubelet-serving-key-file=b", refusal: "give both"},
		{flags: "duration=0", refusal: "more than 0"},
	} {
		o, flags := &csrSigningOptions{}, pflag.NewFlagSet("", pflag.ContinueOnError)
		o.addFlags(flags)
		for flag := range strings.FieldsSeq(test.flags) {
			if err := flags.Parse([]string{"--" + signingFlagPrefix + flag}); err != nil {
				t.Fatal(err)
			}
		}
		err := o.validate()
		signers := strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(o.signers())), " "), "kubernetes.io/", "")
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) ||
			err == nil && (signers != test.signers || strings.TrimPrefix(o.missingKey(), signingFlagPrefix) != test.missing) {
			t.Errorf("%s: the signers are %q, and %q is missing (%v)", test.flags, signers, o.missingKey(), err)
		}
	}
}
