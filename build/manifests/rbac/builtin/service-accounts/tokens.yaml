# One role for each account, so that a subset of controllers gets no token of another.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:replication-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [replication-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:replication-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
roleRef: {kind: Role, name: "reeve:replication-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:replicaset-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/replicaset-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [replicaset-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:replicaset-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/replicaset-controller: "true"}
roleRef: {kind: Role, name: "reeve:replicaset-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:deployment-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/deployment-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [deployment-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:deployment-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/deployment-controller: "true"}
roleRef: {kind: Role, name: "reeve:deployment-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:endpoint-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/endpoints-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [endpoint-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:endpoint-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/endpoints-controller: "true"}
roleRef: {kind: Role, name: "reeve:endpoint-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:endpointslice-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [endpointslice-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:endpointslice-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
roleRef: {kind: Role, name: "reeve:endpointslice-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:node-controller:token
  namespace: kube-system
  labels:
    controller.reeve.dev/node-lifecycle-controller: "true"
    controller.reeve.dev/taint-eviction-controller: "true"
    controller.reeve.dev/node-ipam-controller: "true"
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [node-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:node-controller:token
  namespace: kube-system
  labels:
    controller.reeve.dev/node-lifecycle-controller: "true"
    controller.reeve.dev/taint-eviction-controller: "true"
    controller.reeve.dev/node-ipam-controller: "true"
roleRef: {kind: Role, name: "reeve:node-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:pod-garbage-collector:token
  namespace: kube-system
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [pod-garbage-collector], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:pod-garbage-collector:token
  namespace: kube-system
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
roleRef: {kind: Role, name: "reeve:pod-garbage-collector:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:namespace-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/namespace-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [namespace-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:namespace-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/namespace-controller: "true"}
roleRef: {kind: Role, name: "reeve:namespace-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:service-account-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/serviceaccount-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [service-account-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:service-account-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/serviceaccount-controller: "true"}
roleRef: {kind: Role, name: "reeve:service-account-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:root-ca-cert-publisher:token
  namespace: kube-system
  labels: {controller.reeve.dev/root-ca-certificate-publisher-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [root-ca-cert-publisher], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:root-ca-cert-publisher:token
  namespace: kube-system
  labels: {controller.reeve.dev/root-ca-certificate-publisher-controller: "true"}
roleRef: {kind: Role, name: "reeve:root-ca-cert-publisher:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
