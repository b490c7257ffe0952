{{- range include "gpugate.accounts" . | fromJsonArray }}
{{- if and (ne .name "default") (include "gpugate.absentOrOurs" (list $ "ServiceAccount" .namespace .name)) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote .name }}
  namespace: {{ quote .namespace }}
  {{- include "gpugate.keptMetadata" $ | nindent 2 }}
{{- end }}
{{- end }}
