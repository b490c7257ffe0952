{{/*
The names that the chart reads from the policy: namespaces, resources and accounts. It judges no
pod, and takes any key that it does not know for a reason to leave the pod to the webhook. The
install hook has gpugate check what is derived here: see gpugate.registration.
*/}}

{{/*
JSON: a list of namespaces with each "@set" expanded. A set that is a selector names none.
Takes (list NAMES SETS SETS-ENTERED).
*/}}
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
  {{- else if eq $set . -}}
    {{- $result = append $result . -}}
  {{- else if not (hasKey $sets $set) -}}
    {{- fail (printf "policy: there is no namespace set %q" $set) -}}
  {{- else if has $set $entered -}}
    {{- fail (printf "policy: the namespace set %q contains itself" $set) -}}
  {{- else if not (kindIs "map" (get $sets $set)) -}}
    {{- $members := include "gpugate.expandSets" (list (get $sets $set) $sets (append $entered $set)) -}}
    {{- $result = concat $result (fromJsonArray $members) -}}
  {{- end -}}
{{- end -}}
{{- uniq $result | toJson -}}
{{- end }}

{{/*
JSON: one profile. Takes (list DEFINITIONS SETS). Where presets combine several definitions, it is
for whatever any of them is for. It is `plain` if every GPU pod in its namespaces is sure to get its
account: it matches on nothing else, and adds nothing for which it could be skipped.
*/}}
{{- define "gpugate.readProfile" -}}
{{- $profile := dict "namespaces" list "resources" list "everyPod" false "accounts" list "plain" true -}}
{{- range $at, $entry := first . -}}
  {{- $match := default dict $entry.match -}}
  {{- $add := default dict $entry.add -}}
  {{- $namespaces := kindIs "invalid" $match.namespaces | ternary (list "*") $match.namespaces -}}
  {{- $namespaces = include "gpugate.expandSets" (list $namespaces (last $) list) | fromJsonArray -}}
  {{- $accounts := get $add "serviceAccountName" | toString | list | compact -}}
  {{- $containers := default "requesting" $match.containers | toString -}}
  {{- if or (omit $match "namespaces" "containers") (not (has $containers (list "requesting" "all")))
      (omit $add "serviceAccountName" "imagePullSecrets" "tolerations")
      (and $at (not (deepEqual (list $namespaces $accounts) (list $profile.namespaces $profile.accounts)))) -}}
    {{- $_ := set $profile "plain" false -}}
  {{- end -}}
  {{- $_ := set $profile "name" (toString $entry.name) -}}
  {{- $_ := set $profile "addsSecrets" (or $profile.addsSecrets (hasKey $add "imagePullSecrets")) -}}
  {{- $_ := set $profile "everyPod" (or $profile.everyPod (eq $containers "all")) -}}
  {{- range $key, $more := dict "namespaces" $namespaces "accounts" $accounts "resources" (default list $match.resources) -}}
    {{- $_ := set $profile $key (concat (get $profile $key) $more | uniq) -}}
  {{- end -}}
{{- end -}}
{{- toJson $profile -}}
{{- end }}

{{/*
JSON: the layers merged, with sets expanded.
  doubts        what the chart cannot read for certain
  exempt        {namespaces, users, groups}
  gpuResources  patterns of the resources that are GPUs
  renames       the new name of each resource that is renamed
  profiles      [{name, namespaces, resources, everyPod, accounts, addsSecrets, plain}]
  defaultGrants [{namespaces, accounts}]: the grants of `default`, even those that a later file drops
*/}}
{{- define "gpugate.policy" -}}
{{- if not (hasKey . "policyReading") }}{{ $_ := set . "policyReading" (include "gpugate.readPolicy" .) }}{{ end -}}
{{- .policyReading -}}
{{- end }}

{{- define "gpugate.readPolicy" -}}
{{- $layers := include "gpugate.policyLayers" . | fromJson -}}
{{- $doubts := $layers.doubts -}}
{{- $sets := dict -}}
{{- $renames := dict -}}
{{- $exempt := dict "namespaces" list "users" list "groups" list -}}
{{- $gpus := list "nvidia.com/gpu" "nvidia.com/gpu.shared" "nvidia.com/mig-*" -}}
{{- $order := list -}}
{{- $byName := dict -}}
{{- $granted := list -}}
{{- $names := list -}}
{{- range $layer := $layers.documents -}}
  {{- range $name, $members := $layer.namespaceSets }}{{ $_ := set $sets $name $members }}{{ end -}}
  {{- range $from, $to := $layer.renameResources }}{{ $_ := set $renames $from (toString $to) }}{{ end -}}
  {{- range $key, $earlier := $exempt -}}
    {{- $more := get (default dict $layer.exempt) $key | default list -}}
    {{- if not (kindIs "slice" $more) }}{{ fail (printf "policy: exempt.%s must be a list" $key) }}{{ end -}}
    {{- $_ := set $exempt $key (concat $earlier $more) -}}
  {{- end -}}
  {{- $gpus = concat $gpus (default list $layer.gpuResources) -}}
  {{- $granted = concat $granted (default list $layer.grants) -}}
  {{- range $layer.profiles -}}
    {{- $name := toString .name -}}
    {{- $names = concat $names (list .name (get (default dict .add) "serviceAccountName")) -}}
    {{- $earlier := and .combine (get $byName $name) | default list -}}
    {{- if not .disabled }}{{ $order = append $order $name }}{{ end -}}
    {{- if has $name $order }}{{ $_ := set $byName $name (empty .disabled | ternary (append $earlier .) list) }}{{ end -}}
  {{- end -}}
{{- end -}}

{{- $_ := set $exempt "namespaces" (include "gpugate.expandSets" (list $exempt.namespaces $sets list) | fromJsonArray) -}}
{{- if and .Values.policy.presets (not (without .Values.policy.presets "multi-tenant" "permissive" "trial")) (not (without $exempt.namespaces "openshift" "openshift-*")) -}}
  {{- fail (printf "policy.presets: %s alone does not exempt kube-system; put your platform's preset before it" (first .Values.policy.presets)) -}}
{{- end -}}
{{- $profiles := list -}}
{{- range uniq $order -}}
  {{- with get $byName . }}{{ $profiles = append $profiles (include "gpugate.readProfile" (list . $sets) | fromJson) }}{{ end -}}
{{- end -}}
{{- $grants := list -}}
{{- range $granted -}}
  {{- $accounts := kindIs "slice" .serviceAccounts | ternary .serviceAccounts list -}}
  {{- if regexMatch (include "gpugate.globsAsRegex" $accounts) "default" -}}
    {{- $grants = append $grants (dict "accounts" $accounts "namespaces" (include "gpugate.expandSets" (list .namespaces $sets list) | fromJsonArray)) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $set := $sets -}}
  {{- if kindIs "map" $set -}}
    {{- if not $.Values.watchNamespaces -}}
      {{- fail (printf "policy: the namespace set %q is a selector, which needs watchNamespaces=true" $name) -}}
    {{- end -}}
    {{- $doubts = append $doubts "a namespace selector" -}}
  {{- end -}}
{{- end -}}
{{- range concat $names $exempt.users $exempt.groups -}}
  {{- if not (kindIs "string" .) }}{{ $doubts = append $doubts "a name that needs quotes" }}{{ end -}}
{{- end -}}
{{- dict "doubts" (uniq $doubts) "exempt" $exempt "gpuResources" $gpus "renames" $renames "profiles" $profiles "defaultGrants" $grants | toJson -}}
{{- end }}

{{/* JSON: every namespace that a preset in use names, whatever later files make of its sets. */}}
{{- define "gpugate.presetNamespaces" -}}
{{- $names := list -}}
{{- range include "gpugate.presets" . | fromJsonArray -}}
  {{- $preset := printf "policies/%s.yaml" . | $.Files.Get | fromYaml -}}
  {{- range $preset.namespaceSets }}{{ $names = concat $names . }}{{ end -}}
  {{- range $preset.grants }}{{ range .namespaces }}{{ if not (hasPrefix "@" .) }}{{ $names = append $names . }}{{ end }}{{ end }}{{ end -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/* JSON: the old names of the resources that are renamed to a GPU. */}}
{{- define "gpugate.renamedToGPUs" -}}
{{- $policy := include "gpugate.policy" . | fromJson -}}
{{- $names := list -}}
{{- range $from, $to := $policy.renames -}}
  {{- if regexMatch (include "gpugate.globsAsRegex" $policy.gpuResources) $to }}{{ $names = append $names $from }}{{ end -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/* JSON for `gpugate lint --registration`: all that the chart does because of what it read. */}}
{{- define "gpugate.registration" -}}
{{- $policy := include "gpugate.policy" . | fromJson -}}
{{- $registration := dict "skipped" $policy.exempt.namespaces -}}
{{- if eq (include "gpugate.failClosedFor" .) "gpu-and-privileged" -}}
  {{- $_ := set $registration "failsClosedOnly" (include "gpugate.closedPods" . | fromJson) -}}
{{- end -}}
{{- if not (kindIs "slice" .Values.accounts) -}}
  {{- $_ := set $registration "accounts" (include "gpugate.accounts" . | fromJsonArray) -}}
{{- end -}}
{{- if include "gpugate.accountPolicyAPI" . -}}
  {{- $_ := set $registration "early" (dict "accounts" (include "gpugate.earlyAccounts" . | fromJsonArray)
      "resources" (concat $policy.gpuResources (include "gpugate.renamedToGPUs" . | fromJsonArray))
      "exemptUsers" $policy.exempt.users "exemptGroups" $policy.exempt.groups) -}}
{{- end -}}
{{- toJson $registration -}}
{{- end }}

{{/* A regular expression for a list of names in which `*` matches any run of characters. */}}
{{- define "gpugate.globsAsRegex" -}}
{{- $choices := list -}}
{{- range . }}{{ $choices = append $choices (toString . | regexQuoteMeta | replace "\\*" ".*") }}{{ end -}}
^({{ uniq $choices | join "|" }})$
{{- end }}
