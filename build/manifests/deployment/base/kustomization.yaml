# Reeve and its roles, for a cluster whose control plane is not yours: see docs/switching.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../rbac/single-identity
  - deployment.yaml
  - budget.yaml
