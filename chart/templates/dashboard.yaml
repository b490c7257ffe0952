{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list $ "-dashboard" .labels) | nindent 2 }}
data:
  gpugate.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
