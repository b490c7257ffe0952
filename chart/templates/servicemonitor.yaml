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
