{{- range $namespace, $_ := omit (include "gpugate.accountsByNamespace" . | fromJson) "default" }}
{{- if eq $namespace $.Release.Namespace }}
  {{- fail (printf "gpugate skips its own namespace, so pods in %q would never get their account: install it in another" $namespace) }}
{{- else if include "gpugate.absentOrOurs" (list $ "Namespace" "" $namespace) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  {{- include "gpugate.keptMetadata" $ | nindent 2 }}
{{- end }}
{{- end }}
