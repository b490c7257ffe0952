{{- if eq .Values.tls.mode "auto" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "gpugate.control.metadata" (list . "-certificates") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "gpugate.control.name" . }}-certificates
subjects:
  {{- include "gpugate.control.subjects" . | nindent 2 }}
{{- end }}
