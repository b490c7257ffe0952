{{/*
The two things that the chart reads from the policy: who is exempt, and the accounts that profiles
assign. The hook has gpugate check what the chart makes of them: see gpugate.registration.
*/}}

{{/* JSON: namespaces with each "@set" expanded, unless it is a selector. Takes (list NAMES SETS SETS-ENTERED). */}}
{{- define "gpugate.expandSets" -}}
{{- $names := index . 0 | default list -}}
{{- $sets := index . 1 -}}
{{- $entered := index . 2 -}}
{{- if not (kindIs "slice" $names) -}}
  {{- fail (printf "policy: expected a list of namespaces, not %s" (toJson $names)) -}}
{{- end -}}
{{- $result := list -}}
{{- range $names -}}
  {{- $set := toString . | trimPrefix "@" -}}
  {{- if not (kindIs "string" .) -}}
    {{- fail (printf "policy: Helm reads a namespace as %s; put its name in quotes" (toJson .)) -}}
  {{- else if or (eq $set .) (kindIs "map" (get $sets $set)) -}}
    {{- $result = append $result . -}}
  {{- else if not (hasKey $sets $set) -}}
    {{- fail (printf "policy: there is no namespace set %q" $set) -}}
  {{- else if has $set $entered -}}
    {{- fail (printf "policy: the namespace set %q contains itself" $set) -}}
  {{- else -}}
    {{- $members := include "gpugate.expandSets" (list (get $sets $set) $sets (append $entered $set)) -}}
    {{- $result = concat $result (fromJsonArray $members) -}}
  {{- end -}}
{{- end -}}
{{- uniq $result | toJson -}}
{{- end }}

{{/*
JSON, read once for each render:
  exempt    {namespaces, users, groups}, each a list of names and patterns
  assigned  by account, where profiles assign it: names, patterns, and "@set" for a selector
  sets      the namespace sets, as written
*/}}
{{- define "gpugate.policy" -}}
{{- if not (hasKey . "policyReading") }}{{ $_ := set . "policyReading" (include "gpugate.readPolicy" .) }}{{ end -}}
{{- .policyReading -}}
{{- end }}

{{- define "gpugate.readPolicy" -}}
{{- $sets := dict -}}
{{- $profiles := dict -}}
{{- $exempt := dict "namespaces" list "users" list "groups" list -}}
{{- range $layer := include "gpugate.policyDocuments" . | fromJsonArray -}}
  {{- range $name, $members := $layer.namespaceSets }}{{ $_ := set $sets $name $members }}{{ end -}}
  {{- range $layer.profiles }}{{ $_ := set $profiles (toString .name) . }}{{ end -}}
  {{- range $key, $earlier := $exempt -}}
    {{- $more := get (default dict $layer.exempt) $key | default list -}}
    {{- if not (kindIs "slice" $more) }}{{ fail (printf "policy: exempt.%s must be a list" $key) }}{{ end -}}
    {{- $_ := set $exempt $key (concat $earlier $more) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $set := $sets -}}
  {{- if and (kindIs "map" $set) (not $.Values.watchNamespaces) -}}
    {{- fail (printf "policy: the namespace set %q is a selector, which needs watchNamespaces=true" $name) -}}
  {{- end -}}
{{- end -}}

{{- $named := list -}}
{{- range include "gpugate.expandSets" (list $exempt.namespaces $sets list) | fromJsonArray -}}
  {{- if not (hasPrefix "@" .) }}{{ $named = append $named . }}{{ end -}}
{{- end -}}
{{- $presets := .Values.policy.presets -}}
{{- if and $presets (not (without $presets "multi-tenant" "permissive" "trial")) (not (without $named "openshift" "openshift-*")) -}}
  {{- fail (printf "policy.presets: %s alone does not exempt kube-system; put your platform's preset before it" (first $presets)) -}}
{{- end -}}

{{- $assigned := dict -}}
{{- range $profiles -}}
  {{- $account := get (default dict .add) "serviceAccountName" | default "" | toString -}}
  {{- if and $account (not .disabled) -}}
    {{- $where := include "gpugate.expandSets" (list (default dict .match).namespaces $sets list) | fromJsonArray -}}
    {{- with $where }}{{ $_ := set $assigned $account (concat (get $assigned $account | default list) .) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- dict "exempt" (set $exempt "namespaces" $named) "assigned" $assigned "sets" $sets | toJson -}}
{{- end }}

{{/* JSON: {namespaces, accounts} that the presets in use name, whatever later files make of them. */}}
{{- define "gpugate.presetNames" -}}
{{- $namespaces := list -}}
{{- $accounts := list -}}
{{- range include "gpugate.presets" . | fromJsonArray -}}
  {{- $preset := printf "policies/%s.yaml" . | $.Files.Get | fromYaml -}}
  {{- range $preset.namespaceSets }}{{ $namespaces = concat $namespaces . }}{{ end -}}
  {{- range $preset.grants }}{{ range .namespaces }}{{ if not (hasPrefix "@" .) }}{{ $namespaces = append $namespaces . }}{{ end }}{{ end }}{{ end -}}
  {{- range $preset.profiles }}{{ $accounts = append $accounts (dig "add" "serviceAccountName" "" .) }}{{ end -}}
{{- end -}}
{{- dict "namespaces" $namespaces "accounts" (compact $accounts) | toJson -}}
{{- end }}

{{/* JSON: what the release does with the policy. src/analysis/registration.h reads it. */}}
{{- define "gpugate.registration" -}}
{{- dict "namespace" .Release.Namespace
    "skipped" (include "gpugate.policy" . | fromJson).exempt.namespaces
    "namespaceSelector" (default dict .Values.webhook.namespaceSelector)
    "failurePolicy" .Values.webhook.failurePolicy
    "accounts" (kindIs "slice" .Values.accounts | ternary list (include "gpugate.accounts" . | fromJsonArray))
    "watchNamespaces" (not (empty .Values.watchNamespaces))
    "jobs" (include "gpugate.controlJobs" . | fromJsonArray) | toJson -}}
{{- end }}
