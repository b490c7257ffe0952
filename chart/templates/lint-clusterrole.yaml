{{- if include "gpugate.unlessFalse" .Values.preflight }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "gpugate.clusterMetadata" (list . "-preflight") | nindent 2 }}
  {{- include "gpugate.forTheHook" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces, pods], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [list]}
{{- end }}
