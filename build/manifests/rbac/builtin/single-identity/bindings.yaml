apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replication-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:replication-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:replicaset-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:replicaset-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:deployment-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:deployment-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpoint-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:endpoint-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:endpointslice-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:endpointslice-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:node-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:pod-garbage-collector:write
roleRef: {kind: ClusterRole, name: "system:controller:pod-garbage-collector", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:service-account-controller:write
roleRef: {kind: ClusterRole, name: "system:controller:service-account-controller", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:root-ca-cert-publisher:write
roleRef: {kind: ClusterRole, name: "system:controller:root-ca-cert-publisher", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
