#!/usr/bin/env bash
# Makes the machine a control plane of one Node, with no pod network. images.sh comes first.
set -euo pipefail

kubeadm init --config /root/kubeadm.yaml --skip-phases preflight,mark-control-plane,addon
install -D /etc/kubernetes/admin.conf ~/.kube/config
