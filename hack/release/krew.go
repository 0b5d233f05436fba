package main

import (
	"io"
	"os"
	"strings"
	"text/template"
)

func pluginArchive(b build) string { return b.file(plugin, ".tar.gz") }

func writePlugin(w io.Writer, b build) error {
	program, err := os.ReadFile(b.program(plugin))
	if err != nil {
		return err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	return writeTarGz(w, b.time, entry{name: "LICENSE", mode: 0o644, content: license}, entry{name: plugin, mode: 0o755, content: program})
}

func writeKrewManifest(w io.Writer, builds []build, sums map[string]string, url string) error {
	manifest, err := template.ParseFiles("build/packages/krew.yaml.tmpl")
	if err != nil {
		return err
	}
	if url = strings.TrimSpace(url); url != "" {
		url = strings.TrimSuffix(url, "/") + "/"
	}
	type platform struct{ OS, Arch, URI, SHA256 string }
	var platforms []platform
	for _, b := range builds {
		platforms = append(platforms, platform{b.os, b.arch, url + pluginArchive(b), sums[pluginArchive(b)]})
	}
	return manifest.Execute(w, struct {
		Version   string
		Platforms []platform
	}{builds[0].version, platforms})
}
