#!/usr/bin/env bash
# Prints what helps to understand a failed test.
exec 2>&1
kubectl --request-timeout=5s get nodes,pods --all-namespaces
kubectl --request-timeout=5s get events --all-namespaces --field-selector type=Warning | tail -n 15
journalctl --no-pager --lines 30 --unit reeve-controller-manager
tail -n 30 /var/log/pods/kube-system_{reeve-,kube-controller-manager-}*/*/*.log
journalctl --no-pager --lines 10 --unit kubelet
