# An application with settings, a probe, and a certificate from cert-manager.
apiVersion: operator.fhivemind.io/v1
kind: Plant
metadata:
  name: api
spec:
  image: traefik/whoami
  host: api.example.com
  containerPort: 8080
  args: [--port, "8080"]
  env:
    - {name: WHOAMI_NAME, value: api}
  resources:
    requests: {cpu: 100m, memory: 32Mi}
  readinessProbe:
    httpGet: {path: /health, port: 8080}
  ingressClassName: traefik
  tlsCertIssuerRef: {name: letsencrypt, kind: ClusterIssuer}
