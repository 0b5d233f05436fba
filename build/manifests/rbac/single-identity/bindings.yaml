apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:disruption-controller:write
  labels: {controller.reeve.dev/disruption-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:disruption-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:plant-controller:write
  labels: {controller.reeve.dev/plant-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:plant-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:gameserver-ingress-controller:write
  labels: {controller.reeve.dev/gameserver-ingress-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:gameserver-ingress-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-repair-controller:write
  labels: {controller.reeve.dev/node-repair-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:node-repair-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
