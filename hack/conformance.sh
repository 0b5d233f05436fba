#!/usr/bin/env bash
# Builds Kubernetes' end-to-end tests, and runs them against Reeve in a network
# namespace of their own, since the API server dials the addresses of pods.
# Arguments go to go test.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The tests are those of this release.
export KUBE_VERSION="${KUBE_VERSION:-1.37}"
# As for the control plane, so that what they share is compiled once.
export CGO_ENABLED=0

hack/install-packages.sh ip:iproute2 unshare:util-linux
hack/control-plane.sh >/dev/null
export E2E_TEST="$PWD/bin/e2e.test"
go -C hack/kubernetes test -c -vet=off -ldflags '-s -w' -o "$E2E_TEST" ./e2e

# Nothing can be fetched from inside the namespace.
go mod download
go test -tags system -count=1 -v -timeout 60m -exec 'unshare --map-root-user --net' ./test/conformance "$@"
