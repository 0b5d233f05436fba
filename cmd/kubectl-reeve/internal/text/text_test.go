package text

import "testing"

func TestWords(t *testing.T) {
	for _, test := range []struct{ have, want string }{
		{Escape("plain, 'é' \\ 日本"), "plain, 'é' \\ 日本"},
		{Escape("a\x1b[2J\r\n\tb\x7f\u009b\u202e"), `a\x1b[2J\r\n\tb\x7f\u009b\u202e`},
		{Escape("\x9b"), "\ufffd"},
		{Word("shop/web-1"), "shop/web-1"},
		{Word("*,-it's"), `'*,-it'\''s'`},
		{Word(""), "''"},
		{Count(1, "pod") + ", " + Count(0, "pod"), "1 pod, 0 pods"},
		{Few([]string{"a"}), "a"},
		{Few([]string{"a", "b", "c", "d"}), "a, b, c and d"},
		{Few([]string{"a", "b", "c", "d", "e"}), "a, b, c and 2 more"},
	} {
		if test.have != test.want {
			t.Errorf("want %q, have %q", test.want, test.have)
		}
	}
}
