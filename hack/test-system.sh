#!/usr/bin/env bash
# Installs what the system tests need, and runs them in a network namespace of
# their own. Arguments go to go test.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly traefik=3.7.1
readonly prefix="${XDG_CACHE_HOME:-$HOME/.cache}/reeve/traefik-$traefik"

hack/install-packages.sh ip:iproute2 unshare:util-linux
if [[ ! -x "$prefix/bin/traefik" ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "Traefik comes from conda-forge: install micromamba." >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "traefik=$traefik"
fi

# Nothing can be fetched from inside the namespace.
go mod download
PATH="$prefix/bin:$PATH" go test -tags system -race -count=1 -v -exec 'unshare --map-root-user --net' ./test/system "$@"
