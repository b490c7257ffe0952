{{- if eq .Values.tls.mode "auto" }}
{{- /* The writer fills it in. It may not create a Secret, since that could mint a token. */}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "gpugate.metadata" (list . "-tls-auto") | nindent 2 }}
type: Opaque
{{- end }}
