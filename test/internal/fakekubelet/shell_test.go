package fakekubelet

import (
	"strings"
	"testing"
)

func TestShell(t *testing.T) {
	for _, tc := range []struct {
		script, prints string
		code           int
	}{
		{script: "exit 42", code: 42},
		{script: "[ $(expr $INDEX % 2) -ne 0 ] && echo odd", prints: "odd\n"},
		{script: "[[ -r /data/a ]]", code: 1},
		{script: "touch /data/a; [[ -r /data/a ]]"},
		{script: "echo one >/a; echo two >>/a; mv -v /a /tmp/; cat /tmp/a; test -f /a", prints: "one\ntwo\n", code: 1},
		// Nothing of the machine shows.
		{script: "[ -e /bin/sh ] || [ -r /bin/sh ] || read x </bin/sh || echo /*", prints: "/*\n"},
		{script: "/bin/ls", code: exitNotFound},
	} {
		sh := shell{files: files{disk: &disk{files: map[string][]byte{}}}, env: []string{"INDEX=3"}}
		var out, errs strings.Builder
		code := sh.run(t.Context(), []string{"/bin/sh", "-x", "-c", tc.script}, streams{out: &out, err: &errs})
		if code != tc.code || out.String() != tc.prints {
			t.Errorf("%s: got %d and %q, want %d and %q. %s", tc.script, code, &out, tc.code, tc.prints, &errs)
		}
	}
}
