{{- if and .Values.networkPolicy.enabled (include "gpugate.controlJobs" . | fromJsonArray) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "gpugate.control.metadata" (list . "") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      {{- include "gpugate.control.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.metrics.port }}}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  # The API server's address and port differ from cluster to cluster.
  egress: [{}]
{{- end }}
