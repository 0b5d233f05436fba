#!/bin/sh
# A new installation has no credentials yet, so only a unit that runs is restarted.
set -e
systemd-sysusers reeve.conf
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart reeve-controller-manager.service
fi
