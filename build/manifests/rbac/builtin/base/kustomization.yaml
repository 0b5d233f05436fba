# The read roles of the controllers that are off until named. They write under
# kube-controller-manager's own roles, which the API server keeps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - replication.yaml
  - endpoints.yaml
  - nodes.yaml
  - namespaces.yaml
