apiVersion: v1
kind: ServiceAccount
metadata:
  name: replication-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: replicaset-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployment-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: endpoint-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: endpointslice-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pod-garbage-collector
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: namespace-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: service-account-controller
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: root-ca-cert-publisher
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:builtin-tokens
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames:
      - replication-controller
      - replicaset-controller
      - deployment-controller
      - endpoint-controller
      - endpointslice-controller
      - node-controller
      - pod-garbage-collector
      - namespace-controller
      - service-account-controller
      - root-ca-cert-publisher
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:builtin-tokens
  namespace: kube-system
roleRef: {kind: Role, name: "reeve:builtin-tokens", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
