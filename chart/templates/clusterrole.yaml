{{- if .Values.watchNamespaces }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "gpugate.clusterMetadata" (list . "") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
{{- end }}
