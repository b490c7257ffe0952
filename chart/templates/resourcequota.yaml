{{- /* GKE admits pods of a system class outside kube-system only under a quota for that class. */ -}}
{{- $class := include "gpugate.priorityClass" . }}
{{- if hasPrefix "system-" $class }}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "gpugate.metadata" (list . "-critical-pods") | nindent 2 }}
spec:
  hard: {pods: "100"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ $class }}]}
{{- end }}
