# For --use-service-account-credentials, with which each controller writes as
# its own account.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - accounts.yaml
  - tokens.yaml
  - midonet.yaml
