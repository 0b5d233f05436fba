# A game server at play.example.com/match-2, through the Gateway "public".
# In a Fleet, put the annotations in spec.template.metadata.
apiVersion: agones.dev/v1
kind: GameServer
metadata:
  name: match-2
  annotations:
    octops.io/gameserver-ingress-mode: path
    octops.io/gameserver-ingress-fqdn: play.example.com
    octops.io/router-backend: gateway
    octops.io/gateway-name: public
    reeve.dev/strip-prefix: "true"
    reeve.dev/ready-when: admitted
spec:
  ports:
    - {name: default, containerPort: 8088, protocol: TCP}
  template:
    spec:
      containers:
        - {name: game, image: my-game}
