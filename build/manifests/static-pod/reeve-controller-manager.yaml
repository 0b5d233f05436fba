# For /etc/kubernetes/manifests on each control-plane machine: see docs/switching.md.
apiVersion: v1
kind: Pod
metadata:
  name: reeve-controller-manager
  namespace: kube-system
  labels:
    app.kubernetes.io/name: reeve
    component: reeve-controller-manager
    tier: control-plane
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  # The kubelet does not look up a static pod's class.
  priority: 2000001000
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: reeve-controller-manager
      image: reeve-controller-manager:local
      imagePullPolicy: Never
      command:
        - reeve-controller-manager
        - --kubeconfig=/etc/kubernetes/reeve/kubeconfig
        - --authentication-kubeconfig=/etc/kubernetes/reeve/kubeconfig
        - --authorization-kubeconfig=/etc/kubernetes/reeve/kubeconfig
        - --controllers=*
      ports:
        - name: https
          containerPort: 10262
      startupProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: https, path: /livez}
        periodSeconds: 2
        timeoutSeconds: 15
        failureThreshold: 120
      livenessProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: https, path: /livez}
        periodSeconds: 10
        timeoutSeconds: 15
        failureThreshold: 8
      readinessProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: https, path: /readyz}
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
      volumeMounts:
        # A folder, since a mounted file would not show its replacement.
        - name: credentials
          mountPath: /etc/kubernetes/reeve
          readOnly: true
  volumes:
    - name: credentials
      hostPath:
        path: /etc/kubernetes/reeve
        type: Directory
