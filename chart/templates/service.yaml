apiVersion: v1
kind: Service
metadata:
  {{- include "gpugate.metadata" (list . "") | nindent 2 }}
  {{- if eq .Values.tls.mode "openshift" }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "gpugate.tlsSecretName" . }}
  {{- end }}
spec:
  selector:
    {{- include "gpugate.selectorLabels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- if include "gpugate.controlJobs" . | fromJsonArray }}
{{- $control := dict "app.kubernetes.io/component" "control" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "gpugate.fullname" . }}-control
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "gpugate.labels" (list .) | fromYaml | merge (deepCopy $control) | toYaml | nindent 4 }}
spec:
  selector:
    {{- include "gpugate.selectorLabels" . | fromYaml | merge (deepCopy $control) | toYaml | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- end }}
