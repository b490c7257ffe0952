{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gpugate.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "job=\"gpugate\"" (printf "job=%q" (include "gpugate.fullname" $)) | nindent 2 }}
{{- end }}
{{- end }}
