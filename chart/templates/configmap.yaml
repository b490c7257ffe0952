apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list . "-policy") | nindent 2 }}
data:
  {{- include "gpugate.policyFiles" . | nindent 2 }}
{{- with .Values.tls.clientCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list $ "-client-ca") | nindent 2 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
{{- if .Values.policy.files }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list . "-policy-files") | nindent 2 }}
data:
  {{- include "gpugate.folderFiles" . | nindent 2 }}
{{- end }}
