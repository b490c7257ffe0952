{{- $data := dict "-lint" (include "gpugate.policyFiles" . | fromYaml) }}
{{- with include "gpugate.folderFiles" . | fromYaml }}{{ $_ := set $data "-lint-files" . }}{{ end }}
{{- range $suffix, $files := $data }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list $ $suffix) | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  {{- toYaml $files | nindent 2 }}
{{- end }}
