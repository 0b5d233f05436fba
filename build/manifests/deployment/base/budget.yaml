apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: reeve-controller-manager
  namespace: kube-system
  labels:
    app.kubernetes.io/name: reeve
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/component: deployment
