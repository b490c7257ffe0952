{{- if include "gpugate.unlessFalse" .Values.preflight }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gpugate.metadata" (list . "-preflight") | nindent 2 }}
  {{- include "gpugate.forTheHook" . | nindent 2 }}
{{- end }}
