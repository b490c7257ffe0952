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
---
apiVersion: v1
kind: Service
metadata:
  {{- include "gpugate.control.metadata" (list . "") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  selector:
    {{- include "gpugate.control.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- end }}
