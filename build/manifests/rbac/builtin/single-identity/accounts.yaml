# The namespace controller can list every Secret, so it always has its own account.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: namespace-controller
  namespace: kube-system
  labels: {controller.reeve.dev/namespace-controller: "true"}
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
