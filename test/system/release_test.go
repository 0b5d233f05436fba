//go:build system

package system

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const platform = "linux-" + runtime.GOARCH

// shell runs a script in a folder, and returns what it printed.
func shell(t *testing.T, dir, script string, variables ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), variables...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// wantVersionFromGit checks that a version is a tag of the checkout's commit, or is made from that commit.
func wantVersionFromGit(t *testing.T, version string) {
	t.Helper()
	clean := strings.TrimSuffix(version, "+dirty")
	commit, tags := shell(t, ".", "git rev-parse HEAD")[:12], strings.Fields(shell(t, ".", "git tag --points-at HEAD"))
	if !strings.HasSuffix(clean, commit) && !slices.Contains(tags, clean) {
		t.Errorf("The version is %s, at commit %s with tags %v", version, commit, tags)
	}
}

// The image and the .deb are run by the tests in machine/.
func TestRelease(t *testing.T) {
	t.Parallel()
	dist := os.Getenv("REEVE_DIST")
	version := strings.TrimPrefix(shell(t, dist, "./reeve-controller-manager-"+platform+" --version"), "reeve-controller-manager ")
	wantVersionFromGit(t, version)

	t.Run("the daemon is static", func(t *testing.T) {
		program := harness.Try(elf.Open(filepath.Join(dist, "reeve-controller-manager-"+platform))).Must(t)
		if program.Section(".interp") != nil || program.Section(".dynamic") != nil {
			t.Error("It needs a dynamic loader.")
		}
		harness.Must(t, program.Close())
	})

	t.Run("the programs are stripped, and have SBOMs", func(t *testing.T) {
		dir := t.TempDir()
		shell(t, dir, `tar -xf "$DIST/kubectl-reeve-$PLATFORM.tar.gz" && ln -s "$DIST/reeve-controller-manager-$PLATFORM" reeve-controller-manager`,
			"DIST="+dist, "PLATFORM="+platform)
		for _, name := range []string{"reeve-controller-manager", "kubectl-reeve"} {
			program := harness.Try(elf.Open(filepath.Join(dir, name))).Must(t)
			if program.Section(".symtab") != nil || program.Section(".debug_info") != nil {
				t.Errorf("%s is not stripped.", name)
			}
			harness.Must(t, program.Close())
			checkSBOM(t, filepath.Join(dist, name+"-"+platform+".cdx.json"), filepath.Join(dir, name), version)
		}
	})

	t.Run("the chart names the image", func(t *testing.T) {
		want := "image: example.com/reeve:" + strings.ReplaceAll(version, "+", "_") + "\n"
		if have := shell(t, dist, "helm template reeve-chart.tgz --set image.repository=example.com/reeve"); !strings.Contains(have, want) {
			t.Errorf("It lacks %q", want)
		}
	})

	t.Run("the checksums cover every file", func(t *testing.T) {
		checked, files := shell(t, dist, "sha256sum --check --strict SHA256SUMS | cut -d : -f 1 | sort"), shell(t, dist, "ls | grep -v SHA256SUMS | sort")
		if checked != files {
			t.Errorf("They cover:\n%s\nThe files are:\n%s", checked, files)
		}
	})

	t.Run("the rpm has what the deb has", func(t *testing.T) {
		variables := []string{"RPM=" + filepath.Join(dist, "reeve-"+platform+".rpm"), "DEB=" + filepath.Join(dist, "reeve-"+platform+".deb")}
		dir := t.TempDir()
		query := func(options string) string {
			return shell(t, dir, `rpm --dbpath "$PWD/db" --query `+options+` --package "$RPM"`, variables...)
		}
		inRPM := query(`--queryformat '[%{FILEMODES:perms} %{FILEDIGESTS} %{FILENAMES}\n]'`)
		inDeb := shell(t, dir, `dpkg-deb --extract "$DEB" deb && cd deb &&
			find . -type f | while read -r f; do echo "$(stat -c %A "$f") $(sha256sum <"$f" | cut -c -64) ${f#.}"; done`, variables...)
		for file := range strings.SplitSeq(inDeb, "\n") {
			if !strings.Contains(inRPM, file) {
				t.Errorf("It lacks %s", file)
			}
		}
		for options, want := range map[string]string{
			"--queryformat '%{NAME} %{VERSION}'": "reeve " + strings.NewReplacer("v", "", "-", "_").Replace(strings.Replace(version, "-", "~", 1)),
			"--configfiles":                      "/etc/default/reeve-controller-manager",
			"--scripts":                          "systemd-sysusers",
		} {
			if have := query(options); !strings.Contains(have, want) {
				t.Errorf("%s: want %q in %q", options, want, have)
			}
		}
	})

	t.Run("the Krew manifest leads to the plugin", func(t *testing.T) { checkKrewManifest(t, dist, version) })
}

func checkSBOM(t *testing.T, file, program, version string) {
	t.Helper()
	type component struct{ Name, Version, Purl string }
	var bom struct {
		BOMFormat  string
		Metadata   struct{ Component component }
		Components []component
	}
	harness.Must(t, json.Unmarshal(harness.Try(os.ReadFile(file)).Must(t), &bom))
	if bom.BOMFormat != "CycloneDX" || bom.Metadata.Component.Version != version {
		t.Errorf("%s is %s, about %+v", file, bom.BOMFormat, bom.Metadata.Component)
	}
	info := harness.Try(buildinfo.ReadFile(program)).Must(t)
	for _, module := range append(info.Deps, &debug.Module{Path: "stdlib", Version: info.GoVersion}) {
		if !slices.ContainsFunc(bom.Components, func(c component) bool {
			return c.Name == module.Path && c.Version == module.Version && strings.HasPrefix(c.Purl, "pkg:golang/"+module.Path+"@")
		}) {
			t.Errorf("%s lacks %s %s", file, module.Path, module.Version)
		}
	}
}

// The second checkout has another path, other times and another umask, and the first one's uncommitted changes.
func TestTheReleaseIsReproducible(t *testing.T) {
	t.Parallel()
	shell(t, t.TempDir(), `umask 077 && git clone --quiet --no-checkout "$ROOT" . && git reset --quiet
		git -C "$ROOT" ls-files -z --cached --others --exclude-standard | tar -C "$ROOT" --null --ignore-failed-read -T - -c |
			tar -x --touch --no-same-permissions --no-same-owner
		make release DIST=dist PLATFORMS=linux/`+runtime.GOARCH+` RELEASE_URL=
		diff "$REEVE_DIST/SHA256SUMS" dist/SHA256SUMS`, "ROOT="+harness.Try(cluster.Root()).Must(t))
}

func checkKrewManifest(t *testing.T, dist, version string) {
	t.Helper()
	var manifest struct {
		Metadata struct{ Name string }
		Spec     struct {
			Version   string
			Platforms []struct {
				URI, SHA256, Bin string
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
			}
		}
	}
	harness.Must(t, yaml.Unmarshal(harness.Try(os.ReadFile(filepath.Join(dist, "reeve.yaml"))).Must(t), &manifest))
	if manifest.Metadata.Name != "reeve" || manifest.Spec.Version != version || len(manifest.Spec.Platforms) != 1 {
		t.Fatalf("It is %+v", manifest)
	}
	entry := manifest.Spec.Platforms[0]
	archive, labels := filepath.Join(dist, entry.URI), entry.Selector.MatchLabels
	if sum := fmt.Sprintf("%x", sha256.Sum256(harness.Try(os.ReadFile(archive)).Must(t))); sum != entry.SHA256 || labels.OS+"-"+labels.Arch != platform {
		t.Errorf("The entry is %+v, and the archive's sum %s", entry, sum)
	}
	if help := shell(t, t.TempDir(), `tar -xf "$ARCHIVE" && test -s LICENSE && ./`+entry.Bin+" --help", "ARCHIVE="+archive); !strings.Contains(help, "doctor") {
		t.Errorf("The plugin's help is:\n%s", help)
	}
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// With the release's flags, the libraries are compiled already.
	shell(t, dir, `git clone --quiet "$ROOT" clone && CGO_ENABLED=0 GOFLAGS="$RELEASE_GOFLAGS" GOBIN="$PWD" go -C clone install ./cmd/... && rm -rf clone`,
		"ROOT="+harness.Try(cluster.Root()).Must(t))
	wantVersionFromGit(t, strings.TrimPrefix(shell(t, dir, "./reeve-controller-manager --version"), "reeve-controller-manager "))
	shell(t, dir, "./kubectl-reeve --help")

	installed := &harness.Env{Cluster: env.Cluster, Program: filepath.Join(dir, "reeve-controller-manager")}
	installed.Start(t, "--use-service-account-credentials", "--controllers=disruption")
	s := installed.NewSpace(t)
	s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}")
	s.Await("PodDisruptionBudget/web", "{.status.desiredHealthy}", "2")
}
