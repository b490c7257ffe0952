{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "gpugate.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "gpugate.selectorLabels" . | nindent 6 }}
  {{- if .Values.watchNamespaces }}
  # No portable rule names the API server, whose address and port differ by cluster.
  policyTypes: [Ingress]
  {{- else }}
  # Egress with no rule allows none: gpugate opens no connection.
  policyTypes: [Ingress, Egress]
  {{- end }}
  ingress:
    - ports: [{port: {{ .Values.server.port }}}]
      {{- with .Values.networkPolicy.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{port: {{ .Values.metrics.port }}}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
