apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:disruption-controller:write
roleRef: {kind: ClusterRole, name: "reeve:disruption-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
