apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replication-controller:write
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:replication-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicaset-controller:write
  labels: {controller.reeve.dev/replicaset-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:replicaset-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:deployment-controller:write
  labels: {controller.reeve.dev/deployment-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:deployment-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpoint-controller:write
  labels: {controller.reeve.dev/endpoints-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:endpoint-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpointslice-controller:write
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:endpointslice-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-controller:write
  labels:
    controller.reeve.dev/node-lifecycle-controller: "true"
    controller.reeve.dev/taint-eviction-controller: "true"
    controller.reeve.dev/node-ipam-controller: "true"
roleRef: {kind: ClusterRole, name: "system:controller:node-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:pod-garbage-collector:write
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:pod-garbage-collector", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:service-account-controller:write
  labels: {controller.reeve.dev/serviceaccount-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:service-account-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:root-ca-cert-publisher:write
  labels: {controller.reeve.dev/root-ca-certificate-publisher-controller: "true"}
roleRef: {kind: ClusterRole, name: "system:controller:root-ca-cert-publisher", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
