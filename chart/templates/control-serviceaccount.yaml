{{- if include "gpugate.controlJobs" . | fromJsonArray }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gpugate.control.metadata" (list . "") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
automountServiceAccountToken: false
{{- end }}
