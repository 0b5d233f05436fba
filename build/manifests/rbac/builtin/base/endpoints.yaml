apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:endpoints-controller:read
  labels: {controller.reeve.dev/endpoints-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [endpoints, pods, services]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpoints-controller:read
  labels: {controller.reeve.dev/endpoints-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:endpoints-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:endpointslice-controller:read
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes, pods, services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpointslice-controller:read
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:endpointslice-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
