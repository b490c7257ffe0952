{{- if and (eq .Values.tls.mode "cert-manager") (not .Values.tls.certManager.issuerRef) }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "gpugate.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "gpugate.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ include "gpugate.fullname" . }}-ca}
{{- end }}
