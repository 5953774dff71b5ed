{{- $v := .Values }}
{{- $secrets := list "database-url" "redis-url" "admin-key" "edge-token" "code-secret" }}
{{- if $v.rotatingEdgeToken }}{{ $secrets = append $secrets "previous-edge-token" }}{{ end }}
{{- range $name := $v.ingest.enabled | ternary (list "control" "ingest") (list "control") }}
{{- $s := mergeOverwrite (deepCopy $v.control) (get $v $name) }}
{{- $w := dict "root" $ "name" $name "settings" $s "kind" "Deployment" "scheme" (empty $v.internalTLSSecret | ternary "HTTP" "HTTPS") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pipit.metadata" $w | nindent 2 }}
spec:
  {{- if not $s.autoscaling.enabled }}
  replicas: {{ $s.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "pipit.labels" $w | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pipit.labels" $w | nindent 8 }}
    spec:
      {{- include "pipit.pod" $w | nindent 6 }}
      containers:
        - {{- include "pipit.container" $w | nindent 10 }}
          args: [serve]
          ports:
            - {name: api, containerPort: 8081}
            - {name: ops, containerPort: 8082}
          # Serves on until the Services have dropped it.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          env:
            - {name: PIPIT_ROLE, value: {{ eq $name "ingest" | ternary "ingest" "all" }}}
            - {name: PIPIT_LISTEN, value: ":8081"}
            - {name: PIPIT_INTERNAL_LISTEN, value: ":8082"}
            - {name: PIPIT_BASE_URL, value: {{ required "baseURL: is required, such as https://go.example.com" $v.baseURL | quote }}}
            - {name: PIPIT_TRUSTED_PROXIES, value: {{ join "," $v.trustedProxies | quote }}}
            {{- include "pipit.secretVariables" $secrets | trim | nindent 12 }}
            {{- if $v.internalTLSSecret }}
            - {name: PIPIT_INTERNAL_TLS_DIR, value: /etc/pipit/internal-tls}
            {{- end }}
            {{- if $s.tlsSecret }}
            - {name: PIPIT_API_TLS_DIR, value: /etc/pipit/api-tls}
            {{- end }}
            {{- range $s.env }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts:
            - {name: secrets, mountPath: /etc/pipit/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $v.internalTLSSecret }}
            - {name: internal-tls, mountPath: /etc/pipit/internal-tls, readOnly: true}
            {{- end }}
            {{- if $s.tlsSecret }}
            - {name: api-tls, mountPath: /etc/pipit/api-tls, readOnly: true}
            {{- end }}
            {{- range $s.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: secrets
          secret:
            secretName: {{ required "secretName: is required; see docs/deployment.md" $v.secretName | quote }}
            items: {{ include "pipit.secretItems" $secrets }}
        - {name: tmp, emptyDir: {}}
        {{- with $v.internalTLSSecret }}
        - {name: internal-tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with $s.tlsSecret }}
        - {name: api-tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- range $s.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- include "pipit.scaling" $w }}
{{- end }}
