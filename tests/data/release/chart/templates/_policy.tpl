{{/*
The policy's files, and what the chart must know of their contents: who is exempt, which pods the
profiles are for, and which accounts they assign. It never reads rules or grants.
*/}}

{{/* policy.custom as the text of a file, or nothing. */}}
{{- define "gpugate.customPolicy" -}}
{{- with .Values.policy.custom }}{{ kindIs "string" . | ternary . (toYaml .) }}{{ end -}}
{{- end }}

{{/*
A ConfigMap's data. Every file is there whether in use or not, so that replicas with the previous
arguments can still restart during an upgrade.
*/}}
{{- define "gpugate.policyFiles" -}}
{{- (.Files.Glob "policies/*.yaml").AsConfig }}
{{ dict "custom.yaml" (include "gpugate.customPolicy" . | default "{}") | toYaml }}
{{- end }}

{{- define "gpugate.policyArguments" -}}
{{- range append .Values.policy.presets "custom" }}
- --policy
- /etc/gpugate/policy/{{ . }}.yaml
{{- end }}
{{- end }}

{{/* JSON: the presets and each document of policy.custom, parsed, in order. */}}
{{- define "gpugate.policyLayers" -}}
{{- $layers := list -}}
{{- range .Values.policy.presets -}}
  {{- $text := $.Files.Get (printf "policies/%s.yaml" .) -}}
  {{- if not $text -}}
    {{- $known := list -}}
    {{- range $path, $_ := $.Files.Glob "policies/*.yaml" -}}
      {{- $known = append $known (base $path | trimSuffix ".yaml") -}}
    {{- end -}}
    {{- fail (printf "policy.presets: there is no preset %q; choose from: %s" . (join ", " $known)) -}}
  {{- end -}}
  {{- $layers = append $layers (fromYaml $text) -}}
{{- end -}}
{{- if and (has "multi-tenant" .Values.policy.presets) (ne (last .Values.policy.presets) "multi-tenant") -}}
  {{- fail "policy.presets: multi-tenant must come last, or the preset after it relaxes its rules" -}}
{{- end -}}
{{- $text := include "gpugate.customPolicy" . | trimPrefix "\ufeff" -}}
{{- if contains "\x00" $text }}{{ fail "policy.custom must be UTF-8: Helm cannot pass on UTF-16" }}{{ end -}}
{{- range regexSplit `(?m)^---(\s|$)` $text -1 | compact -}}
  {{- $custom := fromYaml . -}}
  {{- if hasKey $custom "Error" -}}
    {{- fail (printf "policy.custom is not a YAML map (to give a file, use --set-file): %s" $custom.Error) -}}
  {{- end -}}
  {{- range $key, $kind := dict "namespaceSets" "map" "exempt" "map" "renameResources" "map" "profiles" "slice" "gpuResources" "slice" -}}
    {{- if and (get $custom $key) (not (kindIs $kind (get $custom $key))) -}}
      {{- fail (printf "policy.custom: %s must be a %s" $key (replace "slice" "list" $kind)) -}}
    {{- end -}}
  {{- end -}}
  {{- $layers = append $layers $custom -}}
{{- end -}}
{{- if not $layers }}{{ fail "there is no policy: set policy.presets or policy.custom" }}{{ end -}}
{{- toJson $layers -}}
{{- end }}

{{/* JSON: a list of namespaces with each "@set" expanded. Takes (list NAMES SETS SETS-ENTERED). */}}
{{- define "gpugate.expandSets" -}}
{{- $names := index . 0 | default list -}}
{{- $sets := index . 1 -}}
{{- $entered := index . 2 -}}
{{- if not (kindIs "slice" $names) -}}
  {{- fail (printf "policy.custom: expected a list of namespaces, not %s" (toJson $names)) -}}
{{- end -}}
{{- $result := list -}}
{{- range $names -}}
  {{- $set := toString . | trimPrefix "@" -}}
  {{- if not (kindIs "string" .) -}}
    {{- fail (printf "policy.custom: Helm reads a namespace as %s; put its name in quotes" (toJson .)) -}}
  {{- else if eq $set . -}}
    {{- $result = append $result . -}}
  {{- else if not (hasKey $sets $set) -}}
    {{- fail (printf "policy.custom: there is no namespace set %q" $set) -}}
  {{- else if has $set $entered -}}
    {{- fail (printf "policy.custom: the namespace set %q contains itself" $set) -}}
  {{- else -}}
    {{- $members := include "gpugate.expandSets" (list (get $sets $set) $sets (append $entered $set)) -}}
    {{- $result = concat $result (fromJsonArray $members) -}}
  {{- end -}}
{{- end -}}
{{- uniq $result | toJson -}}
{{- end }}

{{/*
JSON: the layers merged as gpugate merges them, with sets expanded.
  exempt        {namespaces, users, groups}
  gpuResources  patterns of the resources that are GPUs, or are renamed to one
  profiles      [{name, match, account}]
*/}}
{{- define "gpugate.policy" -}}
{{- $sets := dict -}}
{{- $renames := dict -}}
{{- $exempt := dict "namespaces" list "users" list "groups" list -}}
{{- $gpus := list "nvidia.com/gpu" "nvidia.com/gpu.shared" "nvidia.com/mig-*" -}}
{{- $order := list -}}
{{- $byName := dict -}}
{{- range $layer := include "gpugate.policyLayers" . | fromJsonArray -}}
  {{- range $name, $members := $layer.namespaceSets }}{{ $_ := set $sets $name $members }}{{ end -}}
  {{- range $from, $to := $layer.renameResources }}{{ $_ := set $renames $from $to }}{{ end -}}
  {{- range $key, $earlier := $exempt -}}
    {{- $more := get (default dict $layer.exempt) $key | default list -}}
    {{- if not (kindIs "slice" $more) }}{{ fail (printf "policy.custom: exempt.%s must be a list" $key) }}{{ end -}}
    {{- $_ := set $exempt $key (concat $earlier $more) -}}
  {{- end -}}
  {{- $gpus = concat $gpus (default list $layer.gpuResources) -}}
  {{- range $layer.profiles -}}
    {{- $order = append $order (toString .name) -}}
    {{- $_ := set $byName (toString .name) . -}}
  {{- end -}}
{{- end -}}

{{- $_ := set $exempt "namespaces" (include "gpugate.expandSets" (list $exempt.namespaces $sets list) | fromJsonArray) -}}
{{- if and (eq (join "," .Values.policy.presets) "multi-tenant") (not $exempt.namespaces) -}}
  {{- fail "policy.presets: multi-tenant alone would refuse kube-system's pods; put your platform's preset before it" -}}
{{- end -}}
{{- range $from, $to := $renames -}}
  {{- if regexMatch (include "gpugate.globsAsRegex" $gpus) (toString $to) }}{{ $gpus = append $gpus $from }}{{ end -}}
{{- end -}}
{{- $profiles := list -}}
{{- range $name := uniq $order -}}
  {{- $profile := get $byName $name -}}
  {{- if not $profile.disabled -}}
    {{- $match := default dict $profile.match -}}
    {{- $namespaces := kindIs "invalid" $match.namespaces | ternary (list "*") $match.namespaces -}}
    {{- $_ := set $match "namespaces" (include "gpugate.expandSets" (list $namespaces $sets list) | fromJsonArray) -}}
    {{- $account := get (default dict $profile.add) "serviceAccountName" | default "" | toString -}}
    {{- $profiles = append $profiles (dict "name" $name "match" $match "account" $account) -}}
  {{- end -}}
{{- end -}}
{{- dict "exempt" $exempt "gpuResources" $gpus "profiles" $profiles | toJson -}}
{{- end }}

{{/* JSON: [{namespace, name}], from the value `accounts` or else from the profiles. */}}
{{- define "gpugate.accounts" -}}
{{- $accounts := .Values.accounts -}}
{{- if not (kindIs "slice" $accounts) -}}
  {{- $accounts = list -}}
  {{- range $profile := (include "gpugate.policy" . | fromJson).profiles -}}
    {{- range $profile.match.namespaces -}}
      {{- if and $profile.account (not (contains "*" .)) -}}
        {{- $accounts = append $accounts (dict "namespace" . "name" $profile.account) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- uniq $accounts | toJson -}}
{{- end }}

{{/*
JSON: the names, among a namespace's accounts, that get the privileged SCC. Takes (list $ NAMES).
An account that only policy.custom assigns may be meant for something else, such as a cloud role.
*/}}
{{- define "gpugate.sccAccounts" -}}
{{- $ := first . -}}
{{- $ofPresets := list -}}
{{- range $.Values.policy.presets -}}
  {{- range (printf "policies/%s.yaml" . | $.Files.Get | fromYaml).profiles -}}
    {{- $ofPresets = append $ofPresets .add.serviceAccountName -}}
  {{- end -}}
{{- end -}}
{{- $names := list -}}
{{- range last . -}}
  {{- if or (kindIs "slice" $.Values.accounts) (has . (compact $ofPresets)) }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/* A regular expression for a list of names in which `*` matches any run of characters. */}}
{{- define "gpugate.globsAsRegex" -}}
{{- $choices := list -}}
{{- range . }}{{ $choices = append $choices (toString . | regexQuoteMeta | replace "\\*" ".*") }}{{ end -}}
^({{ uniq $choices | join "|" }})$
{{- end }}
