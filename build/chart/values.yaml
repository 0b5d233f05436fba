image:
  # Where you have pushed the release's image. Required.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
imagePullSecrets: []

# The daemon's --controllers. Only these get roles and CRDs. generated/controllers.yaml lists the choices.
controllers: ["*", "-builtin"]
# Further flags, and the container's environment.
extraArgs: []
env: []
envFrom: []

# Turn this off if something else installs the CRDs. Helm never deletes them.
crds: true

replicas: 2
# These are merged into the Deployment's own.
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
serviceAccountAnnotations: {}

# For the Prometheus Operator.
monitoring:
  podMonitor: false
  prometheusRule: false
  # The labels by which your Prometheus selects both.
  labels: {}
