# A web application at http://shop.example.com.
apiVersion: operator.fhivemind.io/v1
kind: Plant
metadata:
  name: shop
spec:
  image: nginx
  host: shop.example.com
  replicas: 2
