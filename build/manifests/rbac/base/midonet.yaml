apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-node-controller:read
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-node-controller:read
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-node-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-node-controller:write
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [list, create, patch, delete]
  # A new leader checks its caches before it writes.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-pod-controller:read
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list, watch]
  # To warn that they have no effect.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch]
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pod-controller:read
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-pod-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-pod-controller:write
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [list, create, patch, delete]
  # A new leader checks its caches before it writes.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-service-controller:read
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-service-controller:read
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-service-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-service-controller:write
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [list, create, patch, delete]
  # A new leader checks its caches before it writes.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-endpoints-controller:read
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [get, list, watch]
  # A shadow asks whether a create would be refused anyhow.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-endpoints-controller:read
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-endpoints-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-endpoints-controller:write
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [list, create, patch, delete]
  # A new leader checks its caches before it writes.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-pusher-controller:read
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pusher-controller:read
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-pusher-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-pusher-controller:write
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
rules:
  - apiGroups: [midonet.org]
    resources: [translations, translations/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-nodeannotator-controller:read
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-nodeannotator-controller:read
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-nodeannotator-controller:read", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve:midonet-nodeannotator-controller:write
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
