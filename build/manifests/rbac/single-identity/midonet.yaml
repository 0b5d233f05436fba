apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-node-controller:write
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-node-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pod-controller:write
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-pod-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-service-controller:write
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-service-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-endpoints-controller:write
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-endpoints-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pusher-controller:write
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-pusher-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-nodeannotator-controller:write
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:midonet-nodeannotator-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
