# The ConfigMap and the Secret are the ones that MidoNet's node agent and
# midonet-kube-controllers read.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reeve-controller-manager
  namespace: kube-system
spec:
  # Each pod holds its Node's port, so there may be no room for a third.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      hostNetwork: true
      dnsPolicy: Default
      tolerations:
        - operator: Exists
      containers:
        - name: reeve-controller-manager
          env:
            # The kubernetes Service leads nowhere yet.
            - name: KUBERNETES_SERVICE_HOST
              valueFrom:
                configMapKeyRef: {name: midonet-kube-config, key: kubernetes.endpoint.host}
            - name: KUBERNETES_SERVICE_PORT
              valueFrom:
                configMapKeyRef: {name: midonet-kube-config, key: kubernetes.endpoint.port}
            - name: MIDONETKUBE_MIDONET_API
              valueFrom:
                configMapKeyRef: {name: midonet-kube-config, key: midonet.api}
            - name: MIDONETKUBE_MIDONET_USERNAME
              valueFrom:
                secretKeyRef: {name: midonet-kube-credential, key: midonet.username, optional: true}
            - name: MIDONETKUBE_MIDONET_PASSWORD
              valueFrom:
                secretKeyRef: {name: midonet-kube-credential, key: midonet.password, optional: true}
            - name: MIDONETKUBE_MIDONET_PROJECT
              valueFrom:
                secretKeyRef: {name: midonet-kube-credential, key: midonet.project, optional: true}
