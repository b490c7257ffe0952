{{- $data := dict "-lint" (set (include "gpugate.policyFiles" . | fromYaml) "registration.json" (include "gpugate.registration" .)) }}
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
