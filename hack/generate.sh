#!/usr/bin/env bash
# Rewrites the generated files. With --check it changes nothing, and fails if
# one of them is out of date.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fresh="$(mktemp -d)"
trap 'rm -rf "$fresh"' EXIT

mkdir "$fresh/docs"
go run ./hack/flagdoc >"$fresh/docs/flags.md"

if [[ "${1:-}" != --check ]]; then
  cp -R "$fresh/." .
  exit
fi

stale=0
while read -r file; do
  diff -uN "$file" "$fresh/$file" || stale=1
done < <(cd "$fresh" && find . -type f)
if ((stale)); then
  echo "Generated files are out of date: run make generate." >&2
  exit 1
fi
