#!/usr/bin/env bash
# Installs what the system tests need, and runs them in namespaces of their
# own. Those that boot a machine need root. Arguments go to go test.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly cache="${XDG_CACHE_HOME:-$HOME/.cache}/reeve"

# from_conda FOLDER PROGRAM PACKAGE... puts a program on the PATH.
from_conda() {
  local prefix="$cache/$1" program="$2"
  shift 2
  if [[ ! -x "$prefix/bin/$program" ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "$program comes from conda-forge: install micromamba." >&2
      exit 1
    fi
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  fi
  PATH="$prefix/bin:$PATH"
}

# unpack_debian PACKAGE PROGRAM does the same, for a package whose installation would start a server.
unpack_debian() {
  local prefix="$cache/debian-$1"
  if [[ ! -x "$prefix/usr/bin/$2" ]]; then
    rm -rf "$prefix"
    mkdir -p "$prefix"
    "${sudo[@]}" apt-get update -qq
    (cd "$prefix" && apt-get download -qq "$1" && dpkg-deb --extract ./*.deb . && rm ./*.deb)
  fi
  PATH="$prefix/usr/bin:$PATH"
}

sudo=()
[[ "$EUID" -eq 0 ]] || sudo=(sudo --preserve-env)

hack/install-packages.sh ip:iproute2 unshare:util-linux gcc:gcc git:git pgrep:procps openssl:openssl rpm:rpm systemd-analyze:systemd \
  containerd:containerd runc:runc /usr/lib/cni/ptp:containernetworking-plugins
# Debian's Prometheus cannot discover pods, and conda-forge's has no promtool.
unpack_debian prometheus promtool
from_conda prometheus-2.34.0 prometheus prometheus=2.34.0
from_conda helm-4.2.0 helm kubernetes-helm=4.2.0
from_conda traefik-3.7.1 traefik traefik=3.7.1
from_conda moto-5.1.22 moto_server moto=5.1.22 flask flask-cors

# Nothing can be fetched from inside the namespaces.
go mod download
go mod download github.com/prometheus-operator/prometheus-operator@v0.92.1
REEVE_CLUSTER_API="$(go mod download -json sigs.k8s.io/cluster-api@v1.14.2 | sed -n 's/.*"Dir": "\(.*\)",/\1/p')"
# Only conda-forge's control plane has a kubelet and kubeadm.
REEVE_KUBERNETES="$(KUBEBUILDER_ASSETS='' KUBE_VERSION=1.34 hack/control-plane.sh)"
REEVE_DIST="$PWD/bin/test-release"
export REEVE_CLUSTER_API REEVE_KUBERNETES REEVE_DIST
CGO_ENABLED=0 GOFLAGS="$RELEASE_GOFLAGS" go -C hack/release test -count=1 .
make --no-print-directory release DIST="$REEVE_DIST" PLATFORMS="linux/$(go env GOHOSTARCH)" RELEASE_URL=

# The two packages mostly wait, so they run side by side.
log="$(mktemp)"
trap 'rm -f "$log"' EXIT
go test -tags system -race -count=1 -v -timeout 30m -exec "${sudo[*]} env" ./test/system/machine -parallel 4 "$@" >"$log" 2>&1 &
status=0
go test -tags system -race -count=1 -v -timeout 30m -exec 'unshare --map-root-user --net' ./test/system "$@" || status=$?
wait $! || status=$?
cat "$log"
exit "$status"
