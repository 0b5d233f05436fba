package main

import (
	"io"
	"io/fs"
	"os"
	"strings"
)

// writeChart packs the Helm chart, with the release's version and its image's tag.
func writeChart(w io.Writer, b build) error {
	versions := strings.NewReplacer(
		"version: 0.0.0", "version: "+strings.TrimPrefix(b.version, "v"),
		"appVersion: local", "appVersion: "+besideStock(b).tag,
	)
	chart := os.DirFS("build/chart")
	var entries []entry
	if err := fs.WalkDir(chart, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		content, err := fs.ReadFile(chart, name)
		if name == "Chart.yaml" {
			content = []byte(versions.Replace(string(content)))
		}
		entries = append(entries, entry{name: "reeve/" + name, mode: 0o644, content: content})
		return err
	}); err != nil {
		return err
	}
	return writeTarGz(w, b.time, entries...)
}
