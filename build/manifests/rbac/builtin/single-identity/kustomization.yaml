# Apply this after ../../single-identity.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - accounts.yaml
  - bindings.yaml
