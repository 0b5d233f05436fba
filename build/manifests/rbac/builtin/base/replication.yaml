apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:replicationcontroller-controller:read
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicationcontroller-controller:read
roleRef: {kind: ClusterRole, name: "reeve:replicationcontroller-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:replicaset-controller:read
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicaset-controller:read
roleRef: {kind: ClusterRole, name: "reeve:replicaset-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:deployment-controller:read
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:deployment-controller:read
roleRef: {kind: ClusterRole, name: "reeve:deployment-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
