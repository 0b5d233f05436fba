apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reeve:tokens
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames:
      - disruption-controller
      - plant-controller
      - gameserver-ingress-controller
      - node-repair-controller
      - midonet-node-controller
      - midonet-pod-controller
      - midonet-service-controller
      - midonet-endpoints-controller
      - midonet-pusher-controller
      - midonet-nodeannotator-controller
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reeve:tokens
  namespace: kube-system
roleRef: {kind: Role, name: "reeve:tokens", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: User, name: reeve-controller-manager, apiGroup: rbac.authorization.k8s.io}
  - {kind: ServiceAccount, name: reeve-controller-manager, namespace: kube-system}
