{{/*
What the two webhook configurations share. A webhook has one failure policy, so to refuse only some
pods in an outage a route is registered twice: `pods` takes those, and `other-pods` fails open.
*/}}

{{- define "gpugate.configurationMetadata" -}}
name: {{ include "gpugate.fullname" . }}
labels:
  {{- include "gpugate.labels" (list .) | nindent 2 }}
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
`conditions`, `closed` for one that follows webhook.failurePolicy, and `brief` for a short timeout.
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
      path: /{{ $path }}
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

{{- define "gpugate.rules.workloads" -}}
{{- range $group, $resources := dict
    "" (list "replicationcontrollers")
    "apps" (list "daemonsets" "deployments" "replicasets" "statefulsets")
    "batch" (list "cronjobs" "jobs") }}
- {apiGroups: [{{ quote $group }}], apiVersions: [v1], resources: {{ toJson $resources }}, operations: [CREATE, UPDATE], scope: Namespaced}
{{- end }}
{{- end }}
