apiVersion: v2
name: reeve
description: Reeve's add-on controllers, beside kube-controller-manager
# make release sets these two.
version: 0.0.0
appVersion: local
kubeVersion: ">=1.34.0-0"
