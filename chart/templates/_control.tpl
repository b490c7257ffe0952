{{/* What the objects of the writer, `gpugate control`, share. */}}

{{- define "gpugate.control.name" -}}
{{ include "gpugate.fullname" . }}-control
{{- end }}

{{/* Takes (list $ EXTRA...). */}}
{{- define "gpugate.control.labels" -}}
{{- set (include "gpugate.labels" . | fromYaml) "app.kubernetes.io/component" "control" | toYaml -}}
{{- end }}

{{- define "gpugate.control.selectorLabels" -}}
{{- set (include "gpugate.selectorLabels" . | fromYaml) "app.kubernetes.io/component" "control" | toYaml -}}
{{- end }}

{{/* Takes (list $ SUFFIX). */}}
{{- define "gpugate.control.metadata" -}}
name: {{ include "gpugate.control.name" (first .) }}{{ last . }}
labels:
  {{- include "gpugate.control.labels" (list (first .)) | nindent 2 }}
{{- end }}

{{- define "gpugate.control.subjects" -}}
- {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: {{ include "gpugate.control.name" . }}}
{{- end }}

{{/* JSON: the names of the accounts that the writer may make. */}}
{{- define "gpugate.control.accounts" -}}
{{- $names := omit (include "gpugate.policy" . | fromJson).assigned "default" | keys | sortAlpha -}}
{{- include "gpugate.controlJobs" . | fromJsonArray | has "accounts" | ternary $names list | toJson -}}
{{- end }}

{{/* JSON: those of them that it binds to the privileged SCC, by the rule for the chart's own. */}}
{{- define "gpugate.control.sccAccounts" -}}
{{- $privileged := include "gpugate.sccAccounts" . | fromJsonArray -}}
{{- $names := list -}}
{{- if include "gpugate.onOpenShift" . -}}
  {{- range include "gpugate.control.accounts" . | fromJsonArray -}}
    {{- if has . $privileged }}{{ $names = append $names . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/* JSON: the writer's duties, each of which has a ClusterRole and a ValidatingAdmissionPolicy. */}}
{{- define "gpugate.control.duties" -}}
{{- $duties := include "gpugate.controlJobs" . | fromJsonArray -}}
{{- if include "gpugate.control.sccAccounts" . | fromJsonArray }}{{ $duties = append $duties "scc" }}{{ end -}}
{{- toJson $duties -}}
{{- end }}
