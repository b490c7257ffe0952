{{- range include "gpugate.control.duties" . | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "gpugate.control.metadata" (list $ (print "-" .)) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "gpugate.control.name" $ }}-{{ . }}
subjects:
  {{- include "gpugate.control.subjects" $ | nindent 2 }}
{{- end }}
