#!/usr/bin/env bash
# Builds Kubernetes' conformance suite, and runs it: see docs/compatibility.md.
# Arguments go to go test.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The tests are those of this release.
export KUBE_VERSION="${KUBE_VERSION:-1.37}"
# As for the control plane, so that what they share is compiled once.
export CGO_ENABLED=0

if [[ -n "${CLUSTER:-}" ]]; then
  CLUSTER="$(realpath -e "${CLUSTER/#\~/$HOME}")"
  KUBECTL="$(command -v kubectl)" || { echo "The tests need kubectl on the PATH." >&2 && exit 1; }
  isolation="env"
  PROCESSES="${PROCESSES:-1}"
else
  hack/install-packages.sh ip:iproute2 unshare:util-linux
  KUBECTL="$(hack/control-plane.sh kube-scheduler)/kubectl"
  # The API server dials the addresses of pods, and some tests those of others.
  isolation="unshare --map-root-user --net"
  PROCESSES="${PROCESSES:-8}"
fi
export CLUSTER KUBECTL PROCESSES CONFORMANCE_DIR="$PWD/bin/conformance"

go -C hack/kubernetes build -ldflags '-s -w' -o "$CONFORMANCE_DIR/ginkgo" github.com/onsi/ginkgo/v2/ginkgo
go -C hack/kubernetes test -c -vet=off -ldflags '-s -w' -o "$CONFORMANCE_DIR/e2e.test" ./e2e

# Nothing can be fetched from inside the namespace.
go mod download
GOFLAGS="${RELEASE_GOFLAGS:-}" go test -vet=off -tags system -count=1 -v -timeout 0 -exec "$isolation" ./test/conformance "$@"
