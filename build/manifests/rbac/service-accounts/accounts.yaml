apiVersion: v1
kind: ServiceAccount
metadata:
  name: disruption-controller
  namespace: kube-system
  labels: {controller.reeve.dev/disruption-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:disruption-controller:write
  labels: {controller.reeve.dev/disruption-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:disruption-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: disruption-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: plant-controller
  namespace: kube-system
  labels: {controller.reeve.dev/plant-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:plant-controller:write
  labels: {controller.reeve.dev/plant-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:plant-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: plant-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gameserver-ingress-controller
  namespace: kube-system
  labels: {controller.reeve.dev/gameserver-ingress-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:gameserver-ingress-controller:write
  labels: {controller.reeve.dev/gameserver-ingress-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:gameserver-ingress-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: gameserver-ingress-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-repair-controller
  namespace: kube-system
  labels: {controller.reeve.dev/node-repair-controller: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:node-repair-controller:write
  labels: {controller.reeve.dev/node-repair-controller: "true"}
roleRef: {kind: ClusterRole, name: "reeve:node-repair-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: node-repair-controller, namespace: kube-system}
