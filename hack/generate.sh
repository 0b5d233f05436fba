#!/usr/bin/env bash
# Rewrites the generated files. With --check it changes nothing, and fails if
# one of them is out of date.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fresh="$(mktemp -d)"
trap 'rm -rf "$fresh"' EXIT

controller_gen="$(go -C hack/tools tool -n controller-gen)"
for api in pkg/apis/*/v*; do
  "$controller_gen" object "paths=./$api" "output:dir=$fresh/$api"
done
# The other API packages are partial views of other projects' resources.
"$controller_gen" crd paths=./pkg/apis/{midonet,plant,reeve}/... "output:dir=$fresh/build/manifests/crds"
# The API server drops a null value from a map before a rule can refuse it, unless the values are
# nullable. That would widen a policy's matchLabels or groupTags, and controller-gen has no marker for it.
policies="$fresh/build/manifests/crds/reeve.dev_noderepairpolicies.yaml"
awk '{ print } /^ *additionalProperties:$/ { sub(/additionalProperties:/, "  nullable: true"); print }' "$policies" >"$policies.new"
mv "$policies.new" "$policies"
# The daemon, from which the references come, needs the deep copies.
[[ "${1:-}" == --check ]] || cp -R "$fresh/." .

go run ./hack/generator "$fresh"
# The only roles that are written by hand. Any other file that the generator did not write is left over.
rbac=build/manifests/rbac chart=build/chart/generated
cp "$rbac/base/daemon.yaml" "$fresh/$rbac/base"

if [[ "${1:-}" != --check ]]; then
  rm -rf "$rbac" "$chart"
  cp -R "$fresh/." .
  exit
fi

stale=0
while read -r file; do
  diff -uN "$file" "$fresh/$file" || stale=1
done < <({ find "./$rbac" "./$chart" -type f && cd "$fresh" && find . -type f; } | sort -u)
if ((stale)); then
  echo "Generated files are out of date: run make generate." >&2
  exit 1
fi
