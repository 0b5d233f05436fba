apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:node-lifecycle-controller:read
  labels: {controller.reeve.dev/node-lifecycle-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-lifecycle-controller:read
  labels: {controller.reeve.dev/node-lifecycle-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:node-lifecycle-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:node-lifecycle-controller:read
  namespace: kube-node-lease
  labels: {controller.reeve.dev/node-lifecycle-controller: "true"}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:node-lifecycle-controller:read
  namespace: kube-node-lease
  labels: {controller.reeve.dev/node-lifecycle-controller: "true"}
roleRef: {kind: Role, name: "reeve:node-lifecycle-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:taint-eviction-controller:read
  labels: {controller.reeve.dev/taint-eviction-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:taint-eviction-controller:read
  labels: {controller.reeve.dev/taint-eviction-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:taint-eviction-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:node-ipam-controller:read
  labels: {controller.reeve.dev/node-ipam-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-ipam-controller:read
  labels: {controller.reeve.dev/node-ipam-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:node-ipam-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:pod-garbage-collector-controller:read
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:pod-garbage-collector-controller:read
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:pod-garbage-collector-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
