# Apply this after ../../service-accounts. The accounts are stock's own, and
# the API server has bound them already.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - accounts.yaml
  - tokens.yaml
