# The .deb and the .rpm. hack/release sets the variables.
name: reeve
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The Reeve authors
license: Apache-2.0
description: |-
  Kubernetes controller manager
  Reeve runs Kubernetes controllers in one process, in place of kube-controller-manager or beside it.
  This package holds the daemon, its systemd unit and its kubectl plugin.
depends: [systemd]
umask: 0o022
contents:
  - {src: "${PROGRAMS}/reeve-controller-manager", dst: /usr/bin/reeve-controller-manager, expand: true}
  - {src: "${PROGRAMS}/kubectl-reeve", dst: /usr/bin/kubectl-reeve, expand: true}
  # Under this name it takes stock's place. The folder keeps it clear of stock's own package.
  - {src: /usr/bin/reeve-controller-manager, dst: /usr/lib/reeve/kube-controller-manager, type: symlink}
  - {src: kubectl-reeve, dst: /usr/bin/kubectl_complete-reeve, type: symlink}
  - {src: build/kubeadm/reeve-credentials, dst: /usr/sbin/reeve-credentials}
  - {src: build/systemd/reeve-controller-manager.service, dst: /usr/lib/systemd/system/reeve-controller-manager.service}
  - {src: build/systemd/reeve.sysusers, dst: /usr/lib/sysusers.d/reeve.conf}
  - src: build/systemd/reeve-controller-manager.env
    dst: /etc/default/reeve-controller-manager
    type: config|noreplace
    file_info: {mode: 0o600} # it may come to hold passwords
  - {src: build/manifests/crds, dst: /usr/share/reeve/manifests/crds, type: tree}
  - {src: build/manifests/rbac, dst: /usr/share/reeve/manifests/rbac, type: tree}
  - {src: build/monitoring, dst: /usr/share/reeve/monitoring, type: tree}
  - {src: build/aws, dst: /usr/share/reeve/aws, type: tree}
  - {src: docs, dst: /usr/share/doc/reeve, type: tree}
  - {src: CHANGELOG.md, dst: /usr/share/doc/reeve/CHANGELOG.md}
  - {src: LICENSE, dst: /usr/share/doc/reeve/copyright}
scripts:
  postinstall: build/packages/postinstall.sh
  preremove: build/packages/preremove.sh
