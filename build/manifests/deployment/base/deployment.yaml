apiVersion: apps/v1
kind: Deployment
metadata:
  name: reeve-controller-manager
  namespace: kube-system
  labels:
    app.kubernetes.io/name: reeve
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: reeve
      app.kubernetes.io/component: deployment
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reeve
        app.kubernetes.io/component: deployment
        component: reeve-controller-manager
    spec:
      serviceAccountName: reeve-controller-manager
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: reeve
              app.kubernetes.io/component: deployment
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: reeve-controller-manager
          image: reeve-controller-manager:local
          command:
            - reeve-controller-manager
            # If Reeve made its own pods, nothing would replace the last one. Those that they
            # depend on are off by name as well, so that turning one on is refused.
            - --controllers=*,-builtin,-deployment-controller,-replicaset-controller,-node-lifecycle-controller,-taint-eviction-controller,-pod-garbage-collector-controller,-root-ca-certificate-publisher-controller
          ports:
            - name: https
              containerPort: 10262
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            periodSeconds: 2
            timeoutSeconds: 15
            failureThreshold: 120
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            periodSeconds: 10
            timeoutSeconds: 15
            failureThreshold: 8
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 15
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
