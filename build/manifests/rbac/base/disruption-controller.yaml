apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:disruption-controller:read
  labels: {controller.reeve.dev/disruption-controller: "true"}
rules:
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  # Owners of any kind.
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:disruption-controller:read
  labels: {controller.reeve.dev/disruption-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:disruption-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
# What the controller's own client does. It is a subset of stock's role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:disruption-controller:write
  labels: {controller.reeve.dev/disruption-controller: "true"}
rules:
  - apiGroups: [policy]
    resources: [poddisruptionbudgets/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Owners of any kind, and built-in ones while their caches are in doubt.
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get]
