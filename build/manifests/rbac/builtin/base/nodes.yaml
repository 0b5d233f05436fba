apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:node-lifecycle-controller:read
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-lifecycle-controller:read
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
roleRef: {kind: Role, name: "reeve:node-lifecycle-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:taint-eviction-controller:read
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:taint-eviction-controller:read
roleRef: {kind: ClusterRole, name: "reeve:taint-eviction-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:node-ipam-controller:read
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-ipam-controller:read
roleRef: {kind: ClusterRole, name: "reeve:node-ipam-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:pod-garbage-collector-controller:read
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:pod-garbage-collector-controller:read
roleRef: {kind: ClusterRole, name: "reeve:pod-garbage-collector-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
