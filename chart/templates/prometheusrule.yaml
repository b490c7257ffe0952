{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
{{- $text := $.Files.Get "files/alerts.yaml" | replace "job=\"gpugate" (print "job=\"" (include "gpugate.fullname" $)) }}
{{- $groups := list }}
{{- range (fromYaml $text).groups }}
  {{- if or (eq .name "gpugate") (include "gpugate.controlJobs" $ | fromJsonArray) }}{{ $groups = append $groups . }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gpugate.metadata" (list $ "" .labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- end }}
