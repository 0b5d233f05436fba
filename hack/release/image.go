package main

import (
	"bytes"
	"encoding/pem"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// imageKind is one of the two images, which hold the same files.
type imageKind struct {
	name, tag, program, user string
}

func besideStock(b build) imageKind {
	return imageKind{name: daemon, tag: strings.ReplaceAll(b.version, "+", "_"), program: daemon, user: "65532:65532"} // a tag cannot hold "+dirty"
}

// inStocksPlace runs as root, since kubeadm's keys are root's alone and its pod names no user.
// Its name and tag must be those of cmd/internal/release, which the plugin puts in kubeadm's patch.
func inStocksPlace(b build) imageKind {
	tag := "v1." + b.kubernetesMinor + ".0-reeve." + strings.ReplaceAll(b.version, "+", "-")
	return imageKind{name: "reeve-" + stock, tag: tag, program: stock, user: "0:0"}
}

// writeImage writes an archive for ctr, docker and podman. The image has two
// tags: its version, and "local", which the shipped manifests name.
func writeImage(w io.Writer, b build, kind imageKind) error {
	layer, err := imageLayer(b)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: b.os, Architecture: b.arch, Created: v1.Time{Time: b.time}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{kind.program},
			Env:        []string{"PATH=/usr/local/bin"},
			User:       kind.user,
			Labels: map[string]string{
				"org.opencontainers.image.title":    kind.name,
				"org.opencontainers.image.version":  b.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	images := map[name.Tag]v1.Image{}
	for _, text := range []string{"local", kind.tag} {
		tag, err := name.NewTag(kind.name + ":" + text)
		if err != nil {
			return err
		}
		images[tag] = image
	}
	var archive bytes.Buffer
	if err := tarball.MultiWrite(images, &archive); err != nil {
		return err
	}
	// The library lists the tags in a map's order. Swapping them keeps the length that tar has recorded.
	local, versioned := strconv.Quote(kind.name+":local"), strconv.Quote(kind.name+":"+kind.tag)
	_, err = w.Write(bytes.Replace(archive.Bytes(), []byte(versioned+","+local), []byte(local+","+versioned), 1))
	return err
}

func imageLayer(b build) (v1.Layer, error) {
	program, err := os.ReadFile(b.program(daemon))
	if err != nil {
		return nil, err
	}
	runner, err := os.ReadFile(b.program(path.Base(logRunner)))
	if err != nil {
		return nil, err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, folder := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/", "usr/", "usr/local/", "usr/local/bin/"} {
		entries = append(entries, entry{name: folder, mode: 0o755})
	}
	var layer bytes.Buffer
	if err := writeTarGz(&layer, b.time, append(entries,
		entry{name: "LICENSE", mode: 0o644, content: license},
		entry{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: caRoots()},
		entry{name: "go-runner", mode: 0o755, content: runner},
		entry{name: "usr/local/bin/" + daemon, mode: 0o755, content: program},
		entry{name: "usr/local/bin/" + stock, mode: 0o755, link: daemon},
	)...); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil })
}

// caRoots are Mozilla's, at the version in go.mod. This machine's could hold private ones.
func caRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say that a root is only partly trusted
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
