{{/*
Which requests the API server sends to gpugate, and which of them an outage refuses.

In the CEL here every optional field is guarded with has(): an error refuses the pod, and mutating
webhooks see pods that have not been validated yet.
*/}}

{{/* JSON: names and patterns of the namespaces for which gpugate is never called. */}}
{{- define "gpugate.skippedNamespaces" -}}
{{- $names := (include "gpugate.policy" . | fromJson).exempt.namespaces -}}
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

{{/* The key matchConditions, or nothing. Takes a dict of expressions, and leaves out the empty ones. */}}
{{- define "gpugate.conditions" -}}
{{- $conditions := list -}}
{{- range $name, $expression := . -}}
  {{- with $expression }}{{ $conditions = append $conditions (dict "name" $name "expression" .) }}{{ end -}}
{{- end -}}
{{- with $conditions }}{{ dict "matchConditions" . | toYaml }}{{ end -}}
{{- end }}

{{/* A method call that tests text against names in which `*` matches any run of characters. */}}
{{- define "gpugate.cel.matches" -}}
{{- $choices := list -}}
{{- range . }}{{ $choices = append $choices (toString . | regexQuoteMeta | replace "\\*" ".*") }}{{ end -}}
matches({{ uniq $choices | join "|" | printf "^(%s)$" | toJson }})
{{- end }}

{{/* For the skipped namespaces that a selector cannot express, or nothing. */}}
{{- define "gpugate.cel.outsideSkippedPatterns" -}}
{{- $patterns := list -}}
{{- range include "gpugate.skippedNamespaces" . | fromJsonArray -}}
  {{- if contains "*" . }}{{ $patterns = append $patterns . }}{{ end -}}
{{- end -}}
{{- with $patterns }}!has(request.namespace) || !request.namespace.{{ include "gpugate.cel.matches" . }}{{ end -}}
{{- end }}

{{/* For a request that the policy does not exempt by its user or group, or nothing. */}}
{{- define "gpugate.cel.notExemptUser" -}}
{{- $exempt := (include "gpugate.policy" . | fromJson).exempt -}}
{{- $tests := list -}}
{{- with $exempt.users }}{{ $tests = append $tests (print "request.userInfo.username." (include "gpugate.cel.matches" .)) }}{{ end -}}
{{- with $exempt.groups -}}
  {{- $tests = append $tests (printf "has(request.userInfo.groups) && request.userInfo.groups.exists(g, g.%s)" (include "gpugate.cel.matches" .)) -}}
{{- end -}}
{{- with $tests }}!({{ join " || " . }}){{ end -}}
{{- end }}

{{/*
A pod that is privileged, has a claim or requests an extended resource. So is one too large to tell:
the time of a CEL loop grows with the square of its steps, and a tenant chooses their number.
The API server has copied each limit that had no request, so the requests name them all.
*/}}
{{- define "gpugate.cel.gpuOrPrivileged" -}}
has(object.spec.resourceClaims) || [
{{- range $at, $key := list "containers" "initContainers" "ephemeralContainers" -}}
{{ if $at }}, {{ end }}has(object.spec.{{ $key }}) ? object.spec.{{ $key }} : []
{{- end -}}
].exists(l, size(l) > 100 || l.exists(c, has(c.securityContext) && has(c.securityContext.privileged) && c.securityContext.privileged
{{- "" }} || has(c.resources) && has(c.resources.requests) && (size(c.resources.requests) > 32
{{- "" }} || c.resources.requests.exists(r, r.contains('/') && c.resources.requests[r] != '0'))))
{{- end }}

{{/*
JSON: {open, closed, may}. An outage admits the pods `open`, and `closed` is all the others. Those
are the pods of `may` that are not gpuOrPrivileged. All are empty if there are none.
*/}}
{{- define "gpugate.cel.outage" -}}
{{- $closed := include "gpugate.cel.gpuOrPrivileged" . -}}
{{- $sorts := dict "open" "" "closed" "" "may" "" -}}
{{- if eq .Values.webhook.failurePolicy "Ignore" -}}
{{- else if eq .Values.webhook.failClosedFor "gpu-and-privileged" -}}
  {{- $sorts = dict "open" (printf "!(%s)" $closed) "closed" $closed "may" "" -}}
{{- else if eq .Release.Namespace "default" -}}
  {{- /* gpugate's own pods must start. A forged label helps only in an outage, and only there. */ -}}
  {{- $own := "request.namespace == 'default' && has(object.metadata.labels) && 'app.kubernetes.io/name' in object.metadata.labels && object.metadata.labels['app.kubernetes.io/name'] == 'gpugate'" -}}
  {{- $sorts = dict "open" (printf "%s && !(%s)" $own $closed) "closed" (printf "!(%s) || %s" $own $closed) "may" $own -}}
{{- end -}}
{{- toJson $sorts -}}
{{- end }}

{{/* Takes "labels" or "annotations". */}}
{{- define "gpugate.cel.changes" -}}
(has(object.metadata.{{ . }}) ? object.metadata.{{ . }} : {}) != (has(oldObject.metadata.{{ . }}) ? oldObject.metadata.{{ . }} : {})
{{- end }}

{{- define "gpugate.cel.specOrAnnotationsChange" -}}
object.spec != oldObject.spec || {{ include "gpugate.cel.changes" "annotations" }}
{{- end }}

{{/* Takes "object" or "oldObject". */}}
{{- define "gpugate.cel.hasRecord" -}}
has({{ . }}.metadata.annotations) && 'gpugate.io/added' in {{ . }}.metadata.annotations
{{- end }}

{{- define "gpugate.cel.authored" -}}
!has(object.metadata.ownerReferences) || size(object.metadata.ownerReferences) > 32 || !object.metadata.ownerReferences.exists(o, has(o.controller) && o.controller)
{{- end }}
