# Where visitors reach the edges. Its host is the default domain. Required.
baseURL: ""

# A Secret with the keys database-url, redis-url, admin-key, edge-token and code-secret. Required.
secretName: ""
# True while that Secret also has previous-edge-token.
rotatingEdgeToken: false

# The addresses of the ingress or load balancer. Without them, all visitors count as one.
trustedProxies: []

imagePullSecrets: []

# A TLS Secret that also has ca.crt, for the names RELEASE-internal and RELEASE-ingest.
# With it, edges reach control over HTTPS.
internalTLSSecret: ""

control:
  image: pipit:dev
  # Each instance opens up to 40 connections to Postgres.
  replicas: 2
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 70}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}
  # A TLS Secret, with which the API itself speaks HTTPS.
  tlsSecret: ""
  # Further variables, volumes and mounts, in Kubernetes's own form.
  env: []
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []

# Instances that only take clicks. What is not set here is as for control.
ingest:
  enabled: false
  replicas: 2

edge:
  image: pipit-edge:dev
  # With autoscaling, this is the least number.
  replicas: 2
  autoscaling: {enabled: true, maxReplicas: 10, cpuPercent: 60}
  resources:
    requests: {cpu: 500m, memory: 768Mi}
    limits: {memory: 2Gi}
  cacheSize: 256MiB
  drainSeconds: 10
  spool:
    size: 1GiB
    volumeSize: 2Gi
    storageClass: ""
  # TLS Secrets. With any, the edges also serve port 443, and choose among them by SNI.
  tlsSecrets: []
  service:
    type: ClusterIP
    annotations: {}
  env: []
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []

# Edges that take an equal share of the connections. What is not set here is as for the others.
canary:
  enabled: false
  replicas: 1
  autoscaling: {enabled: false}

ingress:
  enabled: false
  className: ""
  annotations: {}
  # Domains with links, besides that of baseURL.
  hosts: []
  # The host of the API and the dashboard. Without one they stay inside the cluster.
  apiHost: ""
  tls: []
