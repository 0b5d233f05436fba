apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-node-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-node-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-node-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-node-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-pod-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pod-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-pod-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-pod-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-service-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-service-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-service-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-service-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-endpoints-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-endpoints-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-endpoints-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-endpoints-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-pusher-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-pusher-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-pusher-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-pusher-controller, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: midonet-nodeannotator-controller
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:midonet-nodeannotator-controller:write
roleRef: {kind: ClusterRole, name: "reeve:midonet-nodeannotator-controller:write", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: midonet-nodeannotator-controller, namespace: kube-system}
