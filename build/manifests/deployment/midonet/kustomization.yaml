# For a cluster that has no pod network until Reeve has made it: see docs/switching.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - path: bootstrap.yaml
