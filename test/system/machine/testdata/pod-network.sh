#!/usr/bin/env bash
# Gives pods addresses, and stands in for kube-proxy on the kubernetes Service.
set -euo pipefail

mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/pods.conflist <<'EOF'
{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}
]}
EOF
ip address add 10.96.0.1/32 dev lo
systemctl start kubernetes-service.socket
