{{- $job := include "gpugate.fullname" . }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gpugate.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gpugate.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # The label `namespace` of a violation is the offender's, not gpugate's.
      honorLabels: true
{{- end }}
{{- end }}
{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gpugate.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "job=\"gpugate\"" (printf "job=%q" $job) | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list $ "-dashboard" .labels) | nindent 2 }}
data:
  gpugate.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
