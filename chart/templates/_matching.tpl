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
{{- with $patterns }}!has(request.namespace) || !request.namespace.{{ include "gpugate.cel.matches" . }}{{ end -}}
{{- end }}

{{/* CEL for a request that the policy does not exempt by its user or group, or nothing. */}}
{{- define "gpugate.cel.notExemptUser" -}}
{{- $exempt := (include "gpugate.policy" . | fromJson).exempt -}}
{{- $tests := list -}}
{{- with $exempt.users }}{{ $tests = append $tests (print "request.userInfo.username." (include "gpugate.cel.matches" .)) }}{{ end -}}
{{- with $exempt.groups -}}
  {{- $tests = append $tests (printf "has(request.userInfo.groups) && request.userInfo.groups.exists(g, g.%s)" (include "gpugate.cel.matches" .)) -}}
{{- end -}}
{{- with $tests }}!({{ join " || " . }}){{ end -}}
{{- end }}

{{/* Takes a list of names and patterns. */}}
{{- define "gpugate.cel.matches" -}}
matches({{ include "gpugate.globsAsRegex" . | toJson }})
{{- end }}

{{/*
Whether any container `c` passes a test, or the pod is too large to tell: the time of a CEL loop grows
with the square of its steps, and a tenant chooses their number. Takes (list TEST CONTAINER-LISTS).
*/}}
{{- define "gpugate.cel.anyContainerMay" -}}
{{- $choices := list -}}
{{- range last . -}}
  {{- $choices = append $choices (printf "has(object.spec.%s) && (size(object.spec.%s) > 100 || object.spec.%s.exists(c, has(c.resources) && has(c.resources.requests) && size(c.resources.requests) > 32 || %s))" . . . (first $)) -}}
{{- end -}}
{{- join " || " $choices -}}
{{- end }}

{{/*
Whether the container `c` has a resource `r` that passes a test, with an amount that passes another.
The API server has copied each limit that had no request, so the requests name them all.
Takes (list TEST-OF-R TEST-OF-AMOUNT).
*/}}
{{- define "gpugate.cel.requests" -}}
has(c.resources) && has(c.resources.requests) && c.resources.requests.exists(r, {{ first . }} && {{ last . | replace "AMOUNT"
    "(has(c.resources.limits) && r in c.resources.limits ? c.resources.limits[r] : c.resources.requests[r])" }})
{{- end }}

{{/* Pods of which the webhook is sure to say that they request a GPU. */}}
{{- define "gpugate.cel.surelyRequestsGPU" -}}
{{- $gpus := (include "gpugate.policy" . | fromJson).gpuResources -}}
{{- $positive := "quantity(string(AMOUNT)).isGreaterThan(quantity('0'))" -}}
{{- $test := include "gpugate.cel.requests" (list (print "r." (include "gpugate.cel.matches" $gpus)) $positive) -}}
{{- /* A container that also has another name for a GPU may not be renamed. */ -}}
{{- with include "gpugate.renamedToGPUs" . | fromJsonArray -}}
  {{- $test = printf "%s || %s && c.resources.requests.exists_one(r, r.%s)" $test
      (include "gpugate.cel.requests" (list (print "r in " (toJson .)) $positive)) (include "gpugate.cel.matches" (concat $gpus .)) -}}
{{- end -}}
{{- $lists := list "containers" "initContainers" -}}
!({{ include "gpugate.cel.anyContainerMay" (list "false" $lists) }}) && ({{ include "gpugate.cel.anyContainerMay" (list $test $lists) }})
{{- end }}

{{/*
JSON: {namespaces, resources, fractions}. A profile may be for any pod in those namespaces, that
requests those resources or, with `fractions`, that asks KAI for a part of a GPU.
*/}}
{{- define "gpugate.closedPods" -}}
{{- $policy := include "gpugate.policy" . | fromJson -}}
{{- $resources := concat $policy.gpuResources (include "gpugate.renamedToGPUs" . | fromJsonArray) (list "deviceclass.resource.kubernetes.io/*") -}}
{{- $namespaces := list -}}
{{- range $policy.profiles -}}
  {{- $resources = concat $resources .resources -}}
  {{- if .everyPod }}{{ $namespaces = concat $namespaces .namespaces }}{{ end -}}
{{- end -}}
{{- if has "hami" .Values.policy.presets -}}
  {{- $resources = concat $resources (list "nvidia.com/gpumem" "nvidia.com/gpumem-percentage" "nvidia.com/gpucores") -}}
{{- end -}}
{{- dict "namespaces" (uniq $namespaces) "resources" (uniq $resources) "fractions" (has "kai" .Values.policy.presets) | toJson -}}
{{- end }}

{{/* Pods that are privileged, or that a profile may be for. Any claim may be for a GPU. */}}
{{- define "gpugate.cel.gpuOrPrivileged" -}}
{{- $closed := include "gpugate.closedPods" . | fromJson -}}
{{- $test := print "has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged || "
    (include "gpugate.cel.requests" (list (print "r." (include "gpugate.cel.matches" $closed.resources)) "AMOUNT != '0'")) -}}
{{- with $closed.namespaces }}request.namespace.{{ include "gpugate.cel.matches" . }} || {{ end -}}
{{- if $closed.fractions -}}
  {{- range list "gpu-fraction" "gpu-memory" }}{{ include "gpugate.cel.hasAnnotation" . }} || {{ end -}}
{{- end -}}
has(object.spec.resourceClaims) || {{ include "gpugate.cel.anyContainerMay" (list $test (list "containers" "initContainers" "ephemeralContainers")) -}}
{{- end }}

{{/* webhook.failClosedFor, with `auto` settled. */}}
{{- define "gpugate.failClosedFor" -}}
{{- if (include "gpugate.policy" . | fromJson).doubts -}}
  all
{{- else -}}
  {{- .Values.webhook.failClosedFor | replace "auto" "all" -}}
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

{{/*
"true" if the mutator is called for every pod and fails open. A condition on it would be evaluated
twice, so the validator alone tells pods apart, and refuses one for which only that call failed.
*/}}
{{- define "gpugate.requiresMutation" -}}
{{- if and (eq .Values.webhook.failurePolicy "Fail") (eq (include "gpugate.failClosedFor" .) "gpu-and-privileged") }}true{{ end -}}
{{- end }}

{{/* No rule reads anything else, so finalizers and labels can change without gpugate. */}}
{{- define "gpugate.cel.specOrAnnotationsChange" -}}
object.spec != oldObject.spec || (has(object.metadata.annotations) ? object.metadata.annotations : {}) != (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})
{{- end }}

{{/* Takes the annotation's key. */}}
{{- define "gpugate.cel.hasAnnotation" -}}
(has(object.metadata.annotations) && '{{ . }}' in object.metadata.annotations)
{{- end }}

{{- define "gpugate.cel.authored" -}}
!has(object.metadata.ownerReferences) || size(object.metadata.ownerReferences) > 32 || !object.metadata.ownerReferences.exists(o, has(o.controller) && o.controller)
{{- end }}
