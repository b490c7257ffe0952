{{/*
What the two webhook configurations share. A webhook has one failure policy, so to refuse only some
pods in an outage a route is registered twice: `pods` takes those, and `other-pods` fails open.

The API server converts the pod anew for each webhook that has a condition, whatever that says. So
updates, which need one, are registered apart from creations, which meet one at most.
*/}}

{{- define "gpugate.configurationMetadata" -}}
{{ include "gpugate.clusterMetadata" (list . "") }}
annotations:
  {{- include "gpugate.webhookAnnotations" . | nindent 2 }}
{{- end }}

{{/* A list of matchConditions. Takes a dict of expressions, and leaves out the empty ones. */}}
{{- define "gpugate.conditions" -}}
{{- $conditions := list -}}
{{- range $name, $expression := . -}}
  {{- with $expression }}{{ $conditions = append $conditions (dict "name" $name "expression" .) }}{{ end -}}
{{- end -}}
{{- with $conditions }}{{ toYaml . }}{{ end -}}
{{- end }}

{{/*
One webhook. Takes (list $ PATH NAME RULES OPTIONS), where RULES names a template. The options are
`conditions`, `closed` for one that follows webhook.failurePolicy, `brief` for a short timeout, and
`route` if that is not PATH.
*/}}
{{- define "gpugate.webhook" -}}
{{- $ := first . -}}
{{- $path := index . 1 -}}
{{- $options := last . -}}
- name: {{ index . 2 }}.{{ $path }}.gpugate.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ empty $options.closed | ternary "Ignore" $.Values.webhook.failurePolicy }}
  timeoutSeconds: {{ min $.Values.webhook.timeoutSeconds (empty $options.brief | ternary 30 2) }}
  {{- if eq $path "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  clientConfig:
    service:
      namespace: {{ $.Release.Namespace | quote }}
      name: {{ include "gpugate.fullname" $ }}
      port: 443
      path: /{{ default $path $options.route }}
    {{- with include "gpugate.caBundle" $ }}
    caBundle: {{ . }}
    {{- end }}
  namespaceSelector:
    {{- include "gpugate.namespaceSelector" $ | nindent 4 }}
  {{- with include "gpugate.conditions" (set (default dict $options.conditions) "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" $)) }}
  matchConditions:
    {{- . | nindent 4 }}
  {{- end }}
  rules:
    {{- include (print "gpugate.rules." (index . 3)) $ | trim | nindent 4 }}
{{- end }}

{{/* A rule for `pods` alone would miss `kubectl debug`. */}}
{{- define "gpugate.rules.newContainers" -}}
- {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
- {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], operations: [UPDATE], scope: Namespaced}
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
