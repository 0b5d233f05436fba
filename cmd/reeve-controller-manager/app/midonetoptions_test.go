package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestABadMidoNetURLNamesItsSource(t *testing.T) {
	for _, test := range []struct{ flag, prefixed, plain, want string }{
		{"bad", "bad", "bad", "--midonet-api-url "},
		{" ", "bad", "bad", "$MIDONETKUBE_MIDONET_API "},
		{"", "", "bad", "$MIDONET_API "},
	} {
		t.Setenv("MIDONETKUBE_MIDONET_API", test.prefixed)
		t.Setenv("MIDONET_API", test.plain)
		o := midoNetOptions{url: test.flag, timeout: time.Second, resyncPeriod: time.Second}
		if err := o.complete(); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%+v: have %v", test, err)
		}
	}
}

func TestTheMidoNetPasswordFileAsEditorsSaveIt(t *testing.T) {
	o := midoNetOptions{passwordFile: filepath.Join(t.TempDir(), "password")}
	for _, content := range []string{"p w", "p w\n", "\uFEFFp w\r\n", "\xff\xfep\x00 \x00w\x00\r\x00\n\x00"} {
		if err := os.WriteFile(o.passwordFile, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if password, err := o.password(); password != "p w" || err != nil {
			t.Errorf("%q: have %q, %v", content, password, err)
		}
	}
}
