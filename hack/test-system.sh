#!/usr/bin/env bash
# Installs what the system tests need, and runs them in a network namespace of
# their own. Arguments go to go test.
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

hack/install-packages.sh ip:iproute2 unshare:util-linux
from_conda traefik-3.7.1 traefik traefik=3.7.1
from_conda moto-5.1.22 moto_server moto=5.1.22 flask flask-cors

# Nothing can be fetched from inside the namespace.
go mod download
go test -tags system -race -count=1 -v -exec 'unshare --map-root-user --net' ./test/system "$@"
