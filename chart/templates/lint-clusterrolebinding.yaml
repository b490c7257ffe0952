{{- if include "gpugate.unlessFalse" .Values.preflight }}
{{- $name := print (include "gpugate.fullname" .) "-preflight" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "gpugate.clusterMetadata" (list . "-preflight") | nindent 2 }}
  {{- include "gpugate.forTheHook" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: {{ $name }}}
{{- end }}
