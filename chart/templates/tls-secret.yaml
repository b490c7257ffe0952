{{- if eq .Values.tls.mode "helm" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "gpugate.metadata" (list . "-tls-helm") | nindent 2 }}
  annotations:
    gpugate.io/generation: {{ int .Values.tls.helm.generation | quote }}
type: kubernetes.io/tls
data:
  {{- include "gpugate.helmSecretData" . | fromJson | toYaml | nindent 2 }}
{{- end }}
