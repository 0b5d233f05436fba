apiVersion: v1
kind: ServiceAccount
metadata:
  name: replication-controller
  namespace: kube-system
  labels: {controller.reeve.dev/replicationcontroller-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: replicaset-controller
  namespace: kube-system
  labels: {controller.reeve.dev/replicaset-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployment-controller
  namespace: kube-system
  labels: {controller.reeve.dev/deployment-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: endpoint-controller
  namespace: kube-system
  labels: {controller.reeve.dev/endpoints-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: endpointslice-controller
  namespace: kube-system
  labels: {controller.reeve.dev/endpointslice-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-controller
  namespace: kube-system
  labels:
    controller.reeve.dev/node-lifecycle-controller: "true"
    controller.reeve.dev/taint-eviction-controller: "true"
    controller.reeve.dev/node-ipam-controller: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pod-garbage-collector
  namespace: kube-system
  labels: {controller.reeve.dev/pod-garbage-collector-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: namespace-controller
  namespace: kube-system
  labels: {controller.reeve.dev/namespace-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: service-account-controller
  namespace: kube-system
  labels: {controller.reeve.dev/serviceaccount-controller: "true"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: root-ca-cert-publisher
  namespace: kube-system
  labels: {controller.reeve.dev/root-ca-certificate-publisher-controller: "true"}
