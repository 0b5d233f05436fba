# For a Prometheus in the cluster, whose account may list pods and has the role reeve:monitoring.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: reeve
    scheme: https
    authorization:
      credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token
    tls_config:
      # The certificate is self-signed. If you give --tls-cert-file, set ca_file and server_name instead.
      insecure_skip_verify: true
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [kube-system]}
        selectors: [{role: pod, label: component=reeve-controller-manager}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: https, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
