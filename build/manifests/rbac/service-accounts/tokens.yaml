# One role for each account, so that a subset of controllers gets no token of another.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:disruption-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/disruption-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [disruption-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:disruption-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/disruption-controller: "true"}
roleRef: {kind: Role, name: "reeve:disruption-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:plant-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/plant-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [plant-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:plant-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/plant-controller: "true"}
roleRef: {kind: Role, name: "reeve:plant-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:gameserver-ingress-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/gameserver-ingress-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [gameserver-ingress-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:gameserver-ingress-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/gameserver-ingress-controller: "true"}
roleRef: {kind: Role, name: "reeve:gameserver-ingress-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:node-repair-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/node-repair-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [node-repair-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:node-repair-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/node-repair-controller: "true"}
roleRef: {kind: Role, name: "reeve:node-repair-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-node-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-node-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-node-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-node-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-node-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-pod-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-pod-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-pod-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-pod-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-pod-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-service-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-service-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-service-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-service-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-service-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-endpoints-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-endpoints-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-endpoints-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-endpoints-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-endpoints-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-pusher-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-pusher-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-pusher-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-pusher-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-pusher-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:midonet-nodeannotator-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [midonet-nodeannotator-controller], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:midonet-nodeannotator-controller:token
  namespace: kube-system
  labels: {controller.reeve.dev/midonet-nodeannotator-controller: "true"}
roleRef: {kind: Role, name: "reeve:midonet-nodeannotator-controller:token", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
