package main

import (
	"bytes"
	"io"
	"os/exec"
	"path"
	"testing"
	"time"
)

// The system tests build a whole release twice, which a map's order would pass by luck. Here the programs are tiny.
func TestPackingIsReproducible(t *testing.T) {
	b := build{os: "linux", arch: "amd64", dir: "bin", version: "v1.2.3", time: time.Unix(1e9, 0), kubernetesMinor: "37"}
	var checkouts []string
	for _, umask := range []string{"022", "077"} {
		dir := t.TempDir()
		script := `umask $0 && cp -R build docs CHANGELOG.md LICENSE "$1" && cd "$1" && shift && mkdir bin &&
			for program; do echo >"bin/$program" && chmod +x "bin/$program"; done && find . -exec touch -t "2${0}01010000" {} +`
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script, umask, dir, daemon, plugin, path.Base(logRunner))
		cmd.Dir = "../.."
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		checkouts = append(checkouts, dir)
	}
	for name, write := range map[string]func(io.Writer) error{
		"image":  func(w io.Writer) error { return writeImage(w, b, besideStock(b)) },
		"deb":    func(w io.Writer) error { return writePackage(w, b, "deb") },
		"rpm":    func(w io.Writer) error { return writePackage(w, b, "rpm") },
		"plugin": func(w io.Writer) error { return writePlugin(w, b) },
		"chart":  func(w io.Writer) error { return writeChart(w, b) },
	} {
		var first []byte
		for i := range 20 {
			t.Chdir(checkouts[i%2])
			var packed bytes.Buffer
			if err := write(&packed); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if i == 0 {
				first = packed.Bytes()
			} else if !bytes.Equal(first, packed.Bytes()) {
				t.Errorf("The %s differs in round %d", name, i)
				break
			}
		}
	}
}
