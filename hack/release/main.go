// Command release builds the programs and packs them. make release runs it, with
// the compiler's flags in GOFLAGS.
package main

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	daemon = "reeve-controller-manager"
	plugin = "kubectl-reeve"
	stock  = "kube-controller-manager"
	// logRunner is the program that kOps starts as /go-runner.
	logRunner = "k8s.io/component-base/logs/kube-log-runner"
)

var supported = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

// build is the programs of one platform.
type build struct {
	os, arch string
	dir      string
	// version and time come from git, by way of the Go toolchain.
	version string
	time    time.Time
	// kubernetesMinor is that of the API types, as 37.
	kubernetesMinor string
}

func (b build) file(name, extension string) string {
	return name + "-" + b.os + "-" + b.arch + extension
}

func (b build) program(name string) string { return filepath.Join(b.dir, name) }

// release is the folder that is being filled.
type release struct {
	dir  string
	sums map[string]string
}

func main() {
	root := flag.String("root", ".", "the top of the repository")
	dist := flag.String("dist", "dist", "the folder to fill, from there")
	platforms := flag.String("platforms", "", "some of "+strings.Join(supported, " ")+"; by default all")
	url := flag.String("url", "", "where the files will be published, for the Krew manifest")
	flag.Parse()
	log.SetFlags(0)

	chosen := strings.Fields(strings.ToLower(strings.ReplaceAll(*platforms, ",", " ")))
	if len(chosen) == 0 {
		chosen = supported
	}
	for _, platform := range chosen {
		if !slices.Contains(supported, platform) {
			log.Fatalf("%q is not among the platforms: %s", platform, strings.Join(supported, " "))
		}
	}
	if err := os.Chdir(*root); err != nil {
		log.Fatal(err)
	}
	r := &release{dir: *dist, sums: map[string]string{}}
	if err := r.fill(context.Background(), slices.Compact(slices.Sorted(slices.Values(chosen))), *url); err != nil {
		log.Fatal(err)
	}
}

func (r *release) fill(ctx context.Context, platforms []string, url string) error {
	var builds []build
	for _, platform := range platforms {
		b, err := compile(ctx, platform)
		if err != nil {
			return fmt.Errorf("building for %s: %w", platform, err)
		}
		if err := r.pack(b); err != nil {
			return err
		}
		builds = append(builds, b)
	}
	if err := errors.Join(
		r.write("reeve.yaml", 0o644, func(w io.Writer) error { return writeKrewManifest(w, builds, r.sums, url) }),
		r.write("reeve-chart.tgz", 0o644, func(w io.Writer) error { return writeChart(w, builds[0]) }),
	); err != nil {
		return err
	}
	return r.write("SHA256SUMS", 0o644, func(w io.Writer) error {
		for _, name := range slices.Sorted(maps.Keys(r.sums)) {
			if _, err := fmt.Fprintf(w, "%s  %s\n", r.sums[name], name); err != nil {
				return err
			}
		}
		return nil
	})
}

func compile(ctx context.Context, platform string) (build, error) {
	b := build{dir: filepath.Join("bin", platform)}
	b.os, b.arch, _ = strings.Cut(platform, "/")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=true", "-o", b.dir+"/", "./cmd/"+plugin) //nolint:gosec // the platform is one of ours
	if b.os == "linux" {
		cmd.Args = append(cmd.Args, "./cmd/"+daemon, logRunner)
	}
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+b.os, "GOARCH="+b.arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return b, err
	}
	info, err := buildinfo.ReadFile(b.program(plugin))
	if err != nil {
		return b, err
	}
	b.version = info.Main.Version
	for _, module := range info.Deps {
		if module.Path == "k8s.io/api" {
			b.kubernetesMinor = strings.Split(module.Version, ".")[1]
		}
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			b.time, err = time.Parse(time.RFC3339, setting.Value)
			return b, err
		}
	}
	return b, errors.New("the version comes from git, so build in a clone")
}

func (r *release) pack(b build) error {
	err := errors.Join(
		r.write(pluginArchive(b), 0o644, func(w io.Writer) error { return writePlugin(w, b) }),
		r.write(b.file(plugin, ".cdx.json"), 0o644, func(w io.Writer) error { return writeSBOM(w, b, plugin) }),
	)
	if err != nil || b.os != "linux" {
		return err
	}
	return errors.Join(
		r.write(b.file(daemon, ""), 0o755, func(w io.Writer) error { return copyFile(w, b.program(daemon)) }),
		r.write(b.file(daemon, ".cdx.json"), 0o644, func(w io.Writer) error { return writeSBOM(w, b, daemon) }),
		r.write(b.file("reeve-image", ".tar"), 0o644, func(w io.Writer) error { return writeImage(w, b, besideStock(b)) }),
		r.write(b.file("reeve-"+stock, ".tar"), 0o644, func(w io.Writer) error { return writeImage(w, b, inStocksPlace(b)) }),
		r.write(b.file("reeve", ".deb"), 0o644, func(w io.Writer) error { return writePackage(w, b, "deb") }),
		r.write(b.file("reeve", ".rpm"), 0o644, func(w io.Writer) error { return writePackage(w, b, "rpm") }),
	)
}

// write makes one file of the release, and notes its checksum.
func (r *release) write(name string, mode os.FileMode, content func(io.Writer) error) error {
	if err := os.MkdirAll(r.dir, 0o755); err != nil { //nolint:gosec // a release is public
		return err
	}
	file, err := os.OpenFile(filepath.Join(r.dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode) //nolint:gosec // the caller chose the folder
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := errors.Join(content(io.MultiWriter(file, sum)), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", file.Name(), err)
	}
	r.sums[name] = fmt.Sprintf("%x", sum.Sum(nil))
	fmt.Println(file.Name())
	return nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path) //nolint:gosec // it was just built
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
