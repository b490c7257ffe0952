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
