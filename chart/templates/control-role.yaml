{{- if eq .Values.tls.mode "auto" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "gpugate.control.metadata" (list . "-certificates") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "gpugate.tlsSecretName" . }}]
    verbs: [get, list, watch, update]
{{- end }}
