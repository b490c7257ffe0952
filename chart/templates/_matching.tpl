{{/*
Which requests the API server sends to gpugate, and which of them an outage refuses.

In the CEL here every optional field is guarded with has(): an error refuses the pod, and mutating
webhooks see pods that have not been validated yet.
*/}}

{{/* JSON: names and patterns of the namespaces for which gpugate is never called. */}}
{{- define "gpugate.skippedNamespaces" -}}
{{- $names := (include "gpugate.policy" . | fromJson).exempt.namespaces | default list -}}
{{- /* `default` is where people work, so an install there must not switch the checks off. */ -}}
{{- if ne .Release.Namespace "default" }}{{ $names = append $names .Release.Namespace }}{{ end -}}
{{- uniq $names | toJson -}}
{{- end }}

{{- define "gpugate.namespaceSelector" -}}
{{- $selector := deepCopy (default dict .Values.webhook.namespaceSelector) -}}
{{- $names := list -}}
{{- range include "gpugate.skippedNamespaces" . | fromJsonArray -}}
  {{- if not (contains "*" .) }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- if $names -}}
  {{- $skip := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $names -}}
  {{- $_ := set $selector "matchExpressions" (append (default list $selector.matchExpressions) $skip) -}}
{{- end -}}
{{- toYaml $selector -}}
{{- end }}

{{/* CEL for the skipped namespaces that a selector cannot express, or nothing. */}}
{{- define "gpugate.cel.outsideSkippedPatterns" -}}
{{- $patterns := list -}}
{{- range include "gpugate.skippedNamespaces" . | fromJsonArray -}}
  {{- if contains "*" . }}{{ $patterns = append $patterns . }}{{ end -}}
{{- end -}}
{{- with $patterns }}!request.namespace.{{ include "gpugate.cel.matches" . }}{{ end -}}
{{- end }}

{{/* Takes a list of names and patterns. */}}
{{- define "gpugate.cel.matches" -}}
matches({{ include "gpugate.globsAsRegex" . | toJson }})
{{- end }}

{{/* Whether any container `c` passes a test. Takes (list TEST CONTAINER-LIST...). */}}
{{- define "gpugate.cel.anyContainer" -}}
{{- $lists := list -}}
{{- range rest . }}{{ $lists = append $lists (printf "(has(object.spec.%s) ? object.spec.%s : [])" . .) }}{{ end -}}
({{ join " + " $lists }}).exists(c, {{ first . }})
{{- end }}

{{/*
Whether a container's limit, or else its request, names one of the resources with an amount that
passes a test. Takes (list RESOURCE-PATTERNS TEST), where the test calls the amount AMOUNT.
*/}}
{{- define "gpugate.cel.requests" -}}
{{- $named := print "r." (include "gpugate.cel.matches" (first .)) -}}
{{- $limit := printf "has(c.resources.limits) && c.resources.limits.exists(r, %s && %s)" $named (replace "AMOUNT" "c.resources.limits[r]" (last .)) -}}
{{- $request := printf "has(c.resources.requests) && c.resources.requests.exists(r, !(has(c.resources.limits) && r in c.resources.limits) && %s && %s)" $named (replace "AMOUNT" "c.resources.requests[r]" (last .)) -}}
{{- include "gpugate.cel.anyContainer" (list (printf "has(c.resources) && (%s || %s)" $limit $request) "containers" "initContainers") -}}
{{- end }}

{{/* Pods of which the webhook is sure to say that they request a GPU. */}}
{{- define "gpugate.cel.surelyRequestsGPU" -}}
{{- $gpus := (include "gpugate.policy" . | fromJson).gpuResources -}}
{{- $positive := "quantity(string(has(c.resources.limits) && r in c.resources.limits ? c.resources.limits[r] : c.resources.requests[r])).isGreaterThan(quantity('0'))" -}}
{{- $test := printf "c.resources.requests.exists(r, r.%s && %s)" (include "gpugate.cel.matches" $gpus) $positive -}}
{{- /* A container that also has another name for a GPU may not be renamed. */ -}}
{{- with include "gpugate.renamedToGPUs" . | fromJsonArray -}}
  {{- $test = printf "%s || c.resources.requests.exists_one(r, r.%s) && c.resources.requests.exists(r, r in %s && %s)"
      $test (include "gpugate.cel.matches" (concat $gpus .)) (toJson .) $positive -}}
{{- end -}}
{{- include "gpugate.cel.anyContainer" (list (printf "has(c.resources) && has(c.resources.requests) && (%s)" $test) "containers" "initContainers") -}}
{{- end }}

{{/* JSON: {namespaces, resources}. A profile may be for any pod in those, or that requests those. */}}
{{- define "gpugate.closedPods" -}}
{{- $policy := include "gpugate.policy" . | fromJson -}}
{{- $resources := concat $policy.gpuResources (include "gpugate.renamedToGPUs" . | fromJsonArray) -}}
{{- $namespaces := list -}}
{{- range $policy.profiles -}}
  {{- $resources = concat $resources .resources -}}
  {{- if .everyPod }}{{ $namespaces = concat $namespaces .namespaces }}{{ end -}}
{{- end -}}
{{- dict "namespaces" (uniq $namespaces) "resources" (uniq $resources) | toJson -}}
{{- end }}

{{/* Pods that are privileged, or that a profile may be for. */}}
{{- define "gpugate.cel.gpuOrPrivileged" -}}
{{- $closed := include "gpugate.closedPods" . | fromJson -}}
{{- with $closed.namespaces }}request.namespace.{{ include "gpugate.cel.matches" . }} || {{ end -}}
{{- include "gpugate.cel.requests" (list $closed.resources "AMOUNT != '0'") }} || {{ include "gpugate.cel.anyContainer" (list
    "has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged"
    "containers" "initContainers" "ephemeralContainers") -}}
{{- end }}

{{/* webhook.failClosedFor, with `auto` settled. */}}
{{- define "gpugate.failClosedFor" -}}
{{- if (include "gpugate.policy" . | fromJson).doubts -}}
  all
{{- else if ne .Values.webhook.failClosedFor "auto" -}}
  {{- .Values.webhook.failClosedFor -}}
{{- else if or (has "multi-tenant" .Values.policy.presets) (include "gpugate.customPolicy" .) -}}
  all
{{- else -}}
  gpu-and-privileged
{{- end -}}
{{- end }}

{{/* The pods to which webhook.failurePolicy applies, or nothing if that is all of them. */}}
{{- define "gpugate.cel.failsClosed" -}}
{{- if eq .Values.webhook.failurePolicy "Ignore" -}}
{{- else if eq (include "gpugate.failClosedFor" .) "gpu-and-privileged" -}}
  {{- include "gpugate.cel.gpuOrPrivileged" . -}}
{{- else if eq .Release.Namespace "default" -}}
  {{- /* gpugate's own pods must start. A forged label helps only in an outage, and only there. */ -}}
  !(request.namespace == 'default' && has(object.metadata.labels) && 'app.kubernetes.io/name' in object.metadata.labels && object.metadata.labels['app.kubernetes.io/name'] == 'gpugate') || {{ include "gpugate.cel.gpuOrPrivileged" . -}}
{{- end -}}
{{- end }}

{{/* No rule reads anything else, so finalizers and labels can change without gpugate. */}}
{{- define "gpugate.cel.specOrAnnotationsChange" -}}
object.spec != oldObject.spec || (has(object.metadata.annotations) ? object.metadata.annotations : {}) != (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})
{{- end }}

{{/* Takes the annotation's key. */}}
{{- define "gpugate.cel.hasAnnotation" -}}
(has(object.metadata.annotations) && '{{ . }}' in object.metadata.annotations)
{{- end }}
