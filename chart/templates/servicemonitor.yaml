{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gpugate.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  selector:
    # The server's Service, and the writer's if there is one. Each is a job of its own.
    matchLabels:
      {{- omit (include "gpugate.selectorLabels" $ | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # The label `namespace` of a violation is the offender's, not gpugate's.
      honorLabels: true
{{- end }}
{{- end }}
