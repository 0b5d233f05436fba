#!/usr/bin/env bash
# Prints the folder that holds etcd, kube-apiserver, kube-controller-manager and
# kubectl, and fills it first if need be. Arguments name further programs of
# Kubernetes, such as kube-scheduler. KUBEBUILDER_ASSETS wins if it is set.
# Otherwise KUBE_VERSION chooses: 1.34 comes from conda-forge, 1.37 is built
# from Go modules, and the default is 1.34 where micromamba is installed.
set -euo pipefail

readonly programs=(etcd kube-apiserver kube-controller-manager kubectl "$@")
readonly cache="${XDG_CACHE_HOME:-$HOME/.cache}/reeve"
module="$(cd "$(dirname "${BASH_SOURCE[0]}")/kubernetes" && pwd)"
readonly module

fail() {
  echo "$*" >&2
  exit 1
}

# missing prints the first of the programs that the folder $1 lacks.
missing() {
  local program
  for program in "${programs[@]}"; do
    [[ -x "$1/$program" ]] || { echo "$program" && return; }
  done
}

from_conda() {
  local release=1.34.3
  local prefix="$cache/kubernetes-$release"
  if [[ -n "$(missing "$prefix/bin")" ]]; then
    command -v micromamba >/dev/null ||
      fail "Kubernetes 1.34 comes from conda-forge: install micromamba, or set KUBE_VERSION=1.37."
    echo "Installing Kubernetes $release from conda-forge into $prefix. This takes under a minute, once." >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "kubernetes-server=$release" "kubernetes-client=$release" etcd >&2
  fi
  echo "$prefix/bin"
}

from_source() {
  local release
  release="$(sed -n 's|.*k8s.io/kubernetes v\([0-9.]*\).*|\1|p' "$module/go.mod")"
  local bin="$cache/kubernetes-$release/bin"
  local major minor program package version=k8s.io/component-base/version
  IFS=. read -r major minor _ <<<"$release"
  while program="$(missing "$bin")" && [[ -n "$program" ]]; do
    echo "Building $program into $bin. All programs take about 11 minutes on two cores, once." >&2
    package="k8s.io/kubernetes/cmd/$program"
    [[ "$program" != etcd ]] || package=go.etcd.io/etcd/server/v3
    CGO_ENABLED=0 go -C "$module" build -race=false -o "$bin/$program" \
      -ldflags "-s -w -X $version.gitVersion=v$release -X $version.gitMajor=$major -X $version.gitMinor=$minor" "$package"
  done
  echo "$bin"
}

if [[ -n "${KUBEBUILDER_ASSETS:-}" ]]; then
  lacks="$(missing "$KUBEBUILDER_ASSETS")"
  [[ -z "$lacks" ]] || fail "KUBEBUILDER_ASSETS=$KUBEBUILDER_ASSETS has no $lacks. It needs: ${programs[*]}."
  cd "$KUBEBUILDER_ASSETS" && pwd
  exit
fi

case "${KUBE_VERSION:-}" in
1.34) from_conda ;;
1.37) from_source ;;
"") if command -v micromamba >/dev/null; then from_conda; else from_source; fi ;;
*) fail "KUBE_VERSION=$KUBE_VERSION is not one of 1.34 and 1.37. For another version, set KUBEBUILDER_ASSETS." ;;
esac
