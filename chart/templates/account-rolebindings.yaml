{{- if include "gpugate.onOpenShift" . }}
{{- $bound := include "gpugate.sccAccounts" . | fromJsonArray }}
{{- range $namespace, $names := include "gpugate.accountsByNamespace" . | fromJson }}
{{- $privileged := list }}
{{- range $names }}
  {{- if has . $bound }}{{ $privileged = append $privileged . }}{{ end }}
{{- end }}
{{- if $privileged }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "gpugate.fullname" $ }}-scc
  namespace: {{ quote $namespace }}
  labels:
    {{- include "gpugate.labels" (list $) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:privileged
subjects:
  {{- range $privileged }}
  - {kind: ServiceAccount, namespace: {{ quote $namespace }}, name: {{ quote . }}}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
