# Has the Prometheus Operator scrape the static pod and the Deployment, as the job that the alerts read.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: reeve
  namespace: kube-system
spec:
  selector:
    matchLabels: {component: reeve-controller-manager}
  podMetricsEndpoints:
    - port: https
      scheme: https
      # Some series have a namespace label of their own.
      honorLabels: true
      authorization:
        credentials: {name: reeve-metrics-token, key: token}
      # The certificate is self-signed. If you give --tls-cert-file, set ca and serverName instead.
      tlsConfig: {insecureSkipVerify: true}
      relabelings:
        - {action: replace, targetLabel: job, replacement: reeve}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
---
# A PodMonitor cannot use Prometheus' own token, so it gets an account that may do nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reeve-metrics
  namespace: kube-system
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: reeve-metrics-token
  namespace: kube-system
  annotations: {kubernetes.io/service-account.name: reeve-metrics}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reeve:metrics
roleRef: {kind: ClusterRole, name: "reeve:monitoring", apiGroup: rbac.authorization.k8s.io}
subjects:
  - {kind: ServiceAccount, name: reeve-metrics, namespace: kube-system}
