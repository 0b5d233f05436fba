# For the default, in which every controller writes as the daemon.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - bindings.yaml
  - midonet.yaml
