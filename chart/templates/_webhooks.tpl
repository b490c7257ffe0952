{{/*
What the two webhook configurations share. The API server converts the pod anew for each webhook
that has a condition, whatever that says. So what needs one is registered apart from new pods.
*/}}

{{/*
One webhook. Takes (list $ NAME FAILS RULES CONDITIONS). NAME ends in its route. FAILS is "closed"
to follow webhook.failurePolicy, "open", or "brief": open within 2 seconds. RULES names a template.
*/}}
{{- define "gpugate.webhook" -}}
{{- $ := first . -}}
{{- $route := index . 1 | splitList "." | last -}}
{{- $fails := index . 2 -}}
- name: {{ index . 1 }}.gpugate.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ eq $fails "closed" | ternary $.Values.webhook.failurePolicy "Ignore" }}
  timeoutSeconds: {{ min $.Values.webhook.timeoutSeconds (eq $fails "brief" | ternary 2 30) }}
  {{- if eq $route "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  clientConfig:
    service:
      namespace: {{ $.Release.Namespace | quote }}
      name: {{ include "gpugate.fullname" $ }}
      port: 443
      path: /{{ $route }}
    {{- with include "gpugate.caBundle" $ }}
    caBundle: {{ . }}
    {{- end }}
  namespaceSelector:
    {{- include "gpugate.namespaceSelector" $ | nindent 4 }}
  {{- include "gpugate.conditions" (set (last .) "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" $)) | nindent 2 }}
  rules:
    {{- include (print "gpugate.rules." (index . 3)) $ | trim | nindent 4 }}
{{- end }}

{{/* A rule for `pods` alone would miss `kubectl debug`. */}}
{{- define "gpugate.rules.newContainers" -}}
- {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
- {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], operations: [UPDATE], scope: Namespaced}
{{- end }}

{{- define "gpugate.rules.newAndResized" -}}
{{ include "gpugate.rules.newContainers" . }}
- {apiGroups: [""], apiVersions: [v1], resources: [pods/resize], operations: [UPDATE], scope: Namespaced}
{{- end }}

{{- define "gpugate.rules.podUpdates" -}}
- {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE], scope: Namespaced}
{{- end }}

{{- define "gpugate.rules.claims" -}}
- apiGroups: [resource.k8s.io]
  apiVersions: [v1, v1beta2, v1beta1]
  resources: [resourceclaims, resourceclaimtemplates]
  operations: [CREATE]
  scope: Namespaced
{{- end }}

{{/* A kind that the cluster does not serve is never matched. */}}
{{- define "gpugate.rules.workloads" -}}
{{- $rules := list -}}
{{- range $group, $resources := .Files.Get "files/workloads.yaml" | fromYaml -}}
  {{- $rules = append $rules (dict "apiGroups" (list $group) "resources" $resources) -}}
{{- end -}}
{{- range .Values.webhook.extraWorkloads -}}
  {{- $rules = append $rules (dict "apiGroups" (list .apiGroup) "resources" .resources) -}}
{{- end -}}
{{- range $rules }}
- {{ merge . (dict "apiVersions" (list "*") "operations" (list "CREATE" "UPDATE") "scope" "*") | toJson }}
{{- end }}
{{- end }}
