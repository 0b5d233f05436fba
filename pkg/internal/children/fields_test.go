package children

import (
	"testing"
	"unicode"
)

func TestMerge(t *testing.T) {
	// An item is a letter. Capitals are, or were, the parent's.
	for _, test := range []struct{ live, wanted, want string }{
		{"", "BA", "BA"},
		{"x", "A", "xA"},
		{"AxB", "AB", "AxB"},
		{"AxB", "BA", "BxA"},
		{"AxBy", "B", "Bxy"},
		{"AxA", "A", "Ax"},
		{"Ax", "CAB", "CxAB"},
		{"AxB", "", "x"},
	} {
		if have := string(Merge([]rune(test.live), []rune(test.wanted), func(_ int, r rune) bool { return unicode.IsUpper(r) })); have != test.want {
			t.Errorf("%+v: have %s", test, have)
		}
	}
}
