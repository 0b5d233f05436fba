#!/usr/bin/env bash
# Starts containerd and etcd on the booted machine, and writes /root/kubeadm.yaml for the images that it makes.
set -euo pipefail
cd "$(mktemp -d)"

# One image stands in for all of Kubernetes'. It holds the sandbox's program and
# the loader; kubeadm.yaml mounts the rest.
mkdir layer
gcc -static -x c -o layer/pause - <<'EOF'
#include <signal.h>
#include <unistd.h>
int main(void) { signal(SIGTERM, _exit); return pause(); }
EOF
cp --parents --dereference "$(ldd /bin/true | grep -o '/[^ ]*/ld-linux[^ ]*')" layer
tar -cf layer.tar -C layer .
cat >config.json <<EOF
{"os": "linux", "architecture": "$(dpkg --print-architecture)", "config": {"Entrypoint": ["/pause"], "Env": ["PATH=/programs"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d ' ' -f 1)"]}}
EOF
version="$(kubeadm version -o short)"
version="${version%%[-+]*}"
tags="$(printf ', "localhost/kube-%s"' {apiserver,controller-manager,scheduler}:"$version")"
echo "[{\"Config\": \"config.json\", \"Layers\": [\"layer.tar\"], \"RepoTags\": [\"localhost/pause:local\"$tags]}]" >manifest.json
tar -cf image.tar config.json manifest.json layer.tar

cp /src/testdata/containerd.toml /etc/containerd/config.toml
systemctl start containerd etcd
ctr --namespace k8s.io images import image.tar

sed "s/VERSION/$version/" /src/testdata/kubeadm.yaml >/root/kubeadm.yaml
