package features

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

func TestState(t *testing.T) {
	gate := Gate{Name: "G", Alpha: 33, Beta: 35, Default: 36, GA: 38}
	for _, test := range []struct {
		flags string // one for each word
		minor uint
		want  State
	}{
		{"", 35, Unset},
		{"", 36, On},
		{"G=true", 34, On},
		{"G=false", 37, Off},
		{"Other=false,kube:G=TRUE,", 34, On},
		{"G=true G=false", 34, Off},
		{"AllAlpha=true", 32, Unset},
		{"AllAlpha=true", 34, On},
		{"AllAlpha=true", 35, Unset},
		{"AllAlpha=true,G=false", 34, Off},
		{"AllBeta=true", 34, Unset},
		{"AllBeta=true", 35, On},
		{"AllBeta=false", 37, Off},
		{"AllBeta=false", 38, On},
	} {
		flag := Flag{}
		for text := range strings.FieldsSeq(test.flags) {
			if err := flag.Set(text); err != nil {
				t.Fatal(err)
			}
		}
		if have := flag.State(gate, version.MajorMinor(1, test.minor)); have != test.want {
			t.Errorf("%+v: have %d", test, have)
		}
	}
}

func TestGatesAsPeopleTypeThem(t *testing.T) {
	flag := Flag{}
	if err := flag.Set(" B = true , A=False\r\n"); err != nil || flag.String() != "A=false,B=true" {
		t.Errorf("Have %s, %v", flag, err)
	}
	for _, text := range []string{"A", "A=maybe", "=true", "wardle:A=true"} {
		if flag.Set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestEmulatedVersion(t *testing.T) {
	//nolint:gocritic // people leave such a space
	cases := map[string]string{"": "1.36", "1.35": "1.35", "kube=1.34 ": "1.34", "v1.35.2": "1.35", "1.37": "1.36"}
	for text, want := range cases {
		var emulated Emulated
		if err := emulated.Set(text); err != nil || emulated.Limit(version.MajorMinor(1, 36)).String() != want {
			t.Errorf("%q gives %s, %v", text, emulated.Limit(version.MajorMinor(1, 36)), err)
		}
	}
	for _, text := range []string{"36", "2.0", "wardle=1.2"} {
		if new(Emulated).Set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
