apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:replicationcontroller-controller:read
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicationcontroller-controller:read
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:replicationcontroller-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:replicaset-controller:read
  labels: {controller.reeve.dev/replicaset-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicaset-controller:read
  labels: {controller.reeve.dev/replicaset-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:replicaset-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:deployment-controller:read
  labels: {controller.reeve.dev/deployment-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:deployment-controller:read
  labels: {controller.reeve.dev/deployment-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:deployment-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
