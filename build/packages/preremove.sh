#!/bin/sh
# An upgrade runs this too. For a removal, dpkg says "remove" and rpm says 0.
set -e
case "$1" in
remove | 0)
  systemctl --no-reload disable reeve-controller-manager.service
  [ ! -d /run/systemd/system ] || systemctl stop reeve-controller-manager.service
  ;;
esac
