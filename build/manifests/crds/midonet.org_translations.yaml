---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    controller.reeve.dev/midonet-endpoints-controller: "true"
    controller.reeve.dev/midonet-node-controller: "true"
    controller.reeve.dev/midonet-nodeannotator-controller: "true"
    controller.reeve.dev/midonet-pod-controller: "true"
    controller.reeve.dev/midonet-pusher-controller: "true"
    controller.reeve.dev/midonet-service-controller: "true"
  name: translations.midonet.org
spec:
  group: midonet.org
  names:
    kind: Translation
    listKind: TranslationList
    plural: translations
    shortNames:
    - tr
    singular: translation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Applied")].status
      name: Applied
      type: string
    - jsonPath: .status.conditions[?(@.type=="Applied")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Applied")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Translation is a list of resources that MidoNet should hold. Whoever may
          write one, in any namespace, acts as MidoNet's administrator.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          resources:
            description: |-
              Resources are created in this order, and deleted in the reverse. Rules of
              one chain run in the reverse too.
            items:
              description: BackendResource is one resource of MidoNet's REST API.
              properties:
                body:
                  description: 'Body is the request''s body: a JSON object on one
                    line.'
                  pattern: ^\{.*\}$
                  type: string
                kind:
                  description: |-
                    Kind is TunnelZone, TunnelZoneHost, Router, Bridge, Port, PortLink, Route,
                    Chain, Rule, HostInterfacePort, MACPort or IPv4MACPair.
                  pattern: ^[A-Z][A-Za-z0-4]*$
                  type: string
                parent:
                  description: |-
                    Parent is the UUID of the resource under which this one is created. It is
                    empty for a TunnelZone, Router, Bridge or Chain.
                  pattern: ^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?$
                  type: string
              required:
              - body
              - kind
              type: object
            type: array
            x-kubernetes-list-type: atomic
          status:
            description: Status is how far MidoNet has followed.
            properties:
              conditions:
                description: Conditions holds Applied.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              pushed:
                description: |-
                  Pushed lists all that MidoNet may hold for this Translation. An entry is
                  written before its resource is sent, and goes once that is deleted.
                items:
                  description: PushedResource is a resource that may have been sent
                    to MidoNet.
                  properties:
                    id:
                      description: ID is the last segment of the resource's path,
                        or the port of a PortLink.
                      pattern: ^[0-9a-f][0-9a-f._-]*$
                      type: string
                    keys:
                      description: Keys are the keys of its body. Other keys are not
                        the Translation's to change.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    kind:
                      description: Kind is the resource's kind.
                      pattern: ^[A-Z][A-Za-z0-4]*$
                      type: string
                    parent:
                      description: Parent is the resource's parent.
                      pattern: ^[0-9a-f-]*$
                      type: string
                  required:
                  - id
                  - kind
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
