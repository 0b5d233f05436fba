# The daemon's identity and every role. Apply one of the two folders beside
# this one, which also bind the write roles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - daemon.yaml
  - disruption-controller.yaml
  - plant-controller.yaml
  - gameserver-ingress-controller.yaml
  - node-repair-controller.yaml
  - midonet.yaml
