apiVersion: v1
kind: ServiceAccount
metadata:
  name: disruption-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:disruption-controller:write
roleRef: {kind: ClusterRole, name: "reeve:disruption-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: disruption-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plant-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:plant-controller:write
roleRef: {kind: ClusterRole, name: "reeve:plant-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: plant-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gameserver-ingress-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:gameserver-ingress-controller:write
roleRef: {kind: ClusterRole, name: "reeve:gameserver-ingress-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: gameserver-ingress-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-repair-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-repair-controller:write
roleRef: {kind: ClusterRole, name: "reeve:node-repair-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: node-repair-controller, namespace: kube-system}
