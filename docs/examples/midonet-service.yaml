# Nothing here is special to MidoNet: any Service with a cluster IP is balanced.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: echo
spec:
  replicas: 2
  selector:
    matchLabels: {app: echo}
  template:
    metadata:
      labels: {app: echo}
    spec:
      containers:
        - name: web
          image: nginx
---
apiVersion: v1
kind: Service
metadata:
  name: echo
  labels: {app: echo}
spec:
  selector: {app: echo}
  ports:
    - port: 80
