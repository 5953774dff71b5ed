# Turns on every part of the chart.
baseURL: https://go.example.com
secretName: pipit
rotatingEdgeToken: true
trustedProxies: [10.0.0.0/8]
internalTLSSecret: pipit-internal
control:
  autoscaling: {enabled: true}
  tlsSecret: pipit-api
  env: [{name: PIPIT_CODE_LENGTH, value: "6"}]
ingest:
  enabled: true
edge:
  tlsSecrets: [go-example-com, b-example]
  service: {type: LoadBalancer}
  spool: {storageClass: fast}
canary:
  enabled: true
  image: pipit-edge:next
ingress:
  enabled: true
  className: nginx
  hosts: [b.example]
  apiHost: pipit.example.com
  tls: [{hosts: [go.example.com], secretName: go-example-com}]
