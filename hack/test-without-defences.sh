#!/usr/bin/env bash
# Shows that the storage suite can fail. For each invariant in docs/developing.md it takes a defence out of the daemon, and
# passes only if a history then breaks that invariant. The product has no switch for that, so the build uses an overlay,
# in which the program's own name chooses the defence. Arguments choose some by name.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly volume=pkg/controller/volume device=pkg/controller/device
# name | file | function | what it does first instead | the history | what that must report
defences=(
  "version|pkg/internal/update/update.go|put|edited.SetResourceVersion(\"\")|races/persistentvolumes$|invariant 1:"
  "live-claim|$volume/binder/bind.go|confirmClaim|return nil|races/persistentvolumeclaims|a_volume_comes_for_a_claim_that_has_gone"
  "live-volume|$volume/binder/bind.go|confirmReservation|return nil|races/persistentvolumes$|invariant 2:"
  "live-release|$volume/binder/volume.go|confirmRelease|return nil|races/persistentvolumeclaims|invariant 3:"
  "live-scrub|$volume/binder/recycle.go|confirmScrub|return nil|races/persistentvolumes$|invariant 3:"
  "exclusive|$volume/attachdetach/plan.go|exclusive|return false|races/volumeattachments|invariant 4:"
  "live-attachment|$volume/attachdetach/apply.go|confirmUsable|return nil|races/volumeattachments|invariant 5:"
  "node-version|$volume/attachdetach/lists.go|patch|node = node.DeepCopy(); node.ResourceVersion = \"\"|races/nodes|invariant 6:"
  "live-pods|$volume/attachdetach/apply.go|confirmUnwanted|return nil|races/pods|invariant 6:"
  "live-users|$volume/pvcprotection/controller.go|listUsers|return nil, nil|races/pods|invariant 7:"
  "live-class|$volume/vacprotection/controller.go|confirmUnused|return nil|races/persistentvolumeclaims|invariant 7:"
  "live-consumer|$device/resourceclaim/claim.go|finished|if _, found := index.Get(c.config.Pods, key); !found { return true, false, nil }|races/pods|invariant 8:"
  "made-claim|$device/resourceclaim/plan.go|madeFor|return nil|races/pods|invariant 8:"
  "inherited-events|pkg/internal/notice/reminders.go|Enqueue|replayed = false|takeover|Invariant 9:"
)
# No earlier release has DeviceTaintRules by default.
if [[ "$("$(hack/control-plane.sh)/kube-apiserver" --version)" > "Kubernetes v1.37" ]]; then
  defences+=("live-taint|$device/devicetainteviction/evict.go|confirm|return nil|device_taints|a_taint_is_taken_back")
fi

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

for defence in "${defences[@]}"; do
  IFS='|' read -r name file function instead _ <<<"$defence"
  copy="$work/src/$file"
  if [[ ! -e "$copy" ]]; then
    mkdir -p "$(dirname "$copy")"
    sed -E 's/^package .*/&; import overlayos "os"/' "$file" >"$copy"
  fi
  awk -v start="^func (\\\\([^)]*\\\\) )?${function}[[(]" -v code=" if overlayos.Args[0] == \"$work/$name\" { $instead };" '
    $0 ~ start { inside = 1 }
    inside && /\{$/ { $0 = $0 code; inside = 0; done = 1 }
    { print }
    END { exit !done }' "$copy" >"$copy.new" || { echo "$file has no function $function to take out." >&2 && exit 1; }
  mv "$copy.new" "$copy"
done
entries="$(cd "$work/src" && find . -type f | sed -E "s#^\./(.*)#\"$OLDPWD/\1\": \"$work/src/\1\"#" | paste -s -d ,)"
echo "{\"Replace\": {$entries}}" >"$work/overlay.json"
go build -race -overlay "$work/overlay.json" -o "$work/" ./cmd/reeve-controller-manager
go test -race -c -o "$work/storage.test" ./test/integration/storage

status=0
for defence in "${defences[@]}"; do
  IFS='|' read -r name _ _ _ history report <<<"$defence"
  (($# == 0)) || [[ " $* " == *" $name "* ]] || continue
  ln "$work/reeve-controller-manager" "$work/$name"
  REEVE_DAEMON="$work/$name" "$work/storage.test" -test.run "TestStorage/$history" >"$work/log" 2>&1 || true
  printf 'Without %s:' "$name"
  if ! grep -F -m 1 "$report" "$work/log"; then
    cat "$work/log" >&2
    echo "The suite did not report: $report" >&2
    status=1
  fi
done
exit "$status"
