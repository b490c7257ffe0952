{{- if .Values.watchNamespaces }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gpugate.fullname" . }}
  labels:
    {{- include "gpugate.labels" (list .) | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
{{- end }}
