package stockpod

import (
	"slices"
	"strings"
	"testing"
)

func TestEditingControllers(t *testing.T) {
	budgets := []string{"disruption-controller", "disruption"}
	for _, test := range []struct{ flag, without, with string }{
		{"*,bootstrapsigner", "*,bootstrapsigner,-disruption-controller", "*,bootstrapsigner"},
		{"disruption,job", "job,-disruption-controller", "disruption,job"},
		{"*,-disruption,-job", "*,-disruption,-job", "*,-job"},
		{"job,-disruption", "job,-disruption", "job,disruption-controller"},
		{"", "", "disruption-controller"},
	} {
		flag := Controllers(strings.Split(test.flag, ","))
		if without, with := flag.Without(budgets).String(), flag.With(budgets).String(); without != test.without || with != test.with {
			t.Errorf("%q: want %q and %q, have %q and %q", test.flag, test.without, test.with, without, with)
		}
	}
}

func TestASwitchTakesNoWord(t *testing.T) {
	command := Command{"kcm", "--allocate", "--cidr", "10.0.0.0/8", "--allocate=false"}
	if have := slices.Concat(command.Switches("allocate"), command.Values("cidr")); !slices.Equal(have, []string{"true", "false", "10.0.0.0/8"}) {
		t.Errorf("have %q", have)
	}
}
