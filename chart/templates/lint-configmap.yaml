{{- $data := dict "-lint" (include "gpugate.policyFiles" . | fromYaml) }}
{{- with include "gpugate.folderFiles" . | fromYaml }}{{ $_ := set $data "-lint-files" . }}{{ end }}
{{- range $suffix, $files := $data }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list $ $suffix) | nindent 2 }}
  {{- include "gpugate.forTheHook" $ | nindent 2 }}
data:
  {{- toYaml $files | nindent 2 }}
{{- end }}
