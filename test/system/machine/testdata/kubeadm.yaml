apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: VERSION
imageRepository: localhost
encryptionAlgorithm: ECDSA-P256
networking: {podSubnet: 10.244.0.0/16}
etcd: {external: {endpoints: ["http://127.0.0.1:2379"]}}
apiServer:
  extraVolumes: &programs [{name: programs, hostPath: /usr/local/bin, mountPath: /programs, readOnly: true}]
controllerManager: {extraVolumes: *programs}
scheduler: {extraVolumes: *programs}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: [none]
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
evictionHard: {memory.available: "0%"}
imageGCHighThresholdPercent: 100
nodeStatusUpdateFrequency: 2s
resolvConf: /etc/resolv.conf
