# A game server at wss://match-1.play.example.com, through an Ingress.
# In a Fleet, put the annotations in spec.template.metadata.
apiVersion: agones.dev/v1
kind: GameServer
metadata:
  name: match-1
  annotations:
    octops.io/gameserver-ingress-mode: domain
    octops.io/gameserver-ingress-domain: play.example.com
    octops.io/ingress-class-name: traefik
    octops.io/terminate-tls: "true"
    octops.io/tls-secret-name: play-wildcard
spec:
  ports:
    - {name: default, containerPort: 8088, protocol: TCP}
  template:
    spec:
      containers:
        - {name: game, image: my-game}
