{{- if .Values.ingress.enabled }}
{{- if not .Values.trustedProxies }}
{{- fail "trustedProxies: is required with an ingress, or all visitors would be banned together" }}
{{- end }}
{{- $prefix := include "pipit.name" . }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $prefix }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls: {{ toJson .Values.ingress.tls }}
  rules:
    {{- range prepend .Values.ingress.hosts (urlParse .Values.baseURL).hostname | uniq }}
    - host: {{ quote . }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: {{ $prefix }}-edge, port: {name: http}}}}
    {{- end }}
    {{- with .Values.ingress.apiHost }}
    - host: {{ quote . }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: {{ $prefix }}-api, port: {name: api}}}}
    {{- end }}
{{- end }}
