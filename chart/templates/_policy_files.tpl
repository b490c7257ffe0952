{{/* The policy's files: which there are, in what order, and their documents. */}}

{{/* JSON: the presets in use. `openshift` holds what `openshift-platform` does. */}}
{{- define "gpugate.presets" -}}
{{- $presets := .Values.policy.presets -}}
{{- if and (include "gpugate.onOpenShift" .) (not (has "openshift" $presets)) -}}
  {{- $presets = prepend $presets "openshift-platform" | uniq -}}
{{- end -}}
{{- toJson $presets -}}
{{- end }}

{{/* policy.custom as the text of a file, or nothing. */}}
{{- define "gpugate.customPolicy" -}}
{{- with .Values.policy.custom }}{{ kindIs "string" . | ternary . (toYaml .) }}{{ end -}}
{{- end }}

{{/* YAML: the text of each of policy.files, by name. */}}
{{- define "gpugate.folderFiles" -}}
{{- $files := dict -}}
{{- range $name, $content := .Values.policy.files -}}
  {{- if not (regexMatch `^[A-Za-z0-9_-][A-Za-z0-9_.-]*\.(yaml|yml|json)$` $name) -}}
    {{- fail (printf `policy.files: %q must be a plain file name that ends in .yaml, .yml or .json; with --set-file, write policy.files.team\.yaml` $name) -}}
  {{- end -}}
  {{- if regexMatch `(?i)\.test\.ya?ml$` $name }}{{ fail (printf "policy.files: %q is named as a suite, which gpugate would pass over" $name) }}{{ end -}}
  {{- $_ := set $files $name (kindIs "string" $content | ternary $content (toYaml $content)) -}}
{{- end -}}
{{- toYaml $files -}}
{{- end }}

{{/*
A ConfigMap's data. Every file is there whether in use or not, so that replicas with the previous
arguments can still restart during an upgrade. The presets' texts are for --installed-policy.
*/}}
{{- define "gpugate.policyFiles" -}}
{{- (.Files.Glob "policies/*.yaml").AsConfig }}
{{ dict "custom.yaml" (include "gpugate.customPolicy" . | default "{}") "proposals.yaml" "accountProposals: true"
    "registration.json" (include "gpugate.registration" .) | toYaml }}
{{- end }}

{{/* Presets go by name, since `combine` has no effect in a file. */}}
{{- define "gpugate.policyArguments" -}}
{{- range concat (include "gpugate.presets" . | fromJsonArray) (list
    (and (include "gpugate.proposalAPI" .) "/etc/gpugate/policy/proposals.yaml") "/etc/gpugate/policy/custom.yaml"
    (and .Values.policy.files "/etc/gpugate/policy.d")) | compact }}
- --policy
- {{ . }}
{{- end }}
{{- end }}

{{/* These two take (list $ SUFFIX), the suffix of the ConfigMap that holds gpugate.policyFiles. */}}
{{- define "gpugate.policyMounts" -}}
- {name: policy, mountPath: /etc/gpugate/policy, readOnly: true}
{{- if (first .).Values.policy.files }}
- {name: policy-files, mountPath: /etc/gpugate/policy.d, readOnly: true}
{{- end }}
{{- end }}

{{- define "gpugate.policyVolumes" -}}
{{- $name := print (include "gpugate.fullname" (first .)) (last .) -}}
- {name: policy, configMap: {name: {{ $name }}}}
{{- if (first .).Values.policy.files }}
- {name: policy-files, configMap: {name: {{ $name }}-files}}
{{- end }}
{{- end }}

{{/*
Helm lets a merged key replace a map's own, and gpugate does not. So `<<` is renamed before Helm
parses the text, and this merges in place as gpugate does.
*/}}
{{- define "gpugate.resolveMerges" -}}
{{- if or (kindIs "map" .) (kindIs "slice" .) -}}
  {{- range . }}{{ if . }}{{ include "gpugate.resolveMerges" . }}{{ end }}{{ end -}}
{{- end -}}
{{- if and (kindIs "map" .) (hasKey . "gpugate-merge") -}}
  {{- $merged := get . "gpugate-merge" -}}
  {{- $_ := unset . "gpugate-merge" -}}
  {{- range kindIs "slice" $merged | ternary $merged (list $merged) -}}
    {{- if not (kindIs "map" .) }}{{ fail "the policy's `<<` must merge a map, or a list of maps" }}{{ end -}}
    {{- range $key, $value := . }}{{ if not (hasKey $ $key) }}{{ $_ := set $ $key $value }}{{ end }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* JSON: the documents of a site's file. Takes (list NAME TEXT). */}}
{{- define "gpugate.parsePolicy" -}}
{{- $name := first . -}}
{{- $text := last . | trimPrefix "\ufeff" -}}
{{- if contains "\x00" $text }}{{ fail (print $name " must be UTF-8: Helm cannot pass on UTF-16") }}{{ end -}}
{{- $documents := list -}}
{{- range regexSplit `(?m)^---(\s|$)` $text -1 | compact -}}
  {{- $document := regexReplaceAll `(^|[\s{,])<<(\s*:)` . "${1}gpugate-merge${2}" | fromYaml -}}
  {{- if hasKey $document "Error" -}}
    {{- fail (printf "%s is not a YAML map (to give a file, use --set-file): %s" $name $document.Error) -}}
  {{- end -}}
  {{- if contains `"gpugate-merge":` (toJson $document) }}{{ include "gpugate.resolveMerges" $document }}{{ end -}}
  {{- range $key, $kind := dict "namespaceSets" "map" "exempt" "map" "profiles" "slice" -}}
    {{- if and (get $document $key) (not (kindIs $kind (get $document $key))) -}}
      {{- fail (printf "%s: %s must be a %s" $name $key (replace "slice" "list" $kind)) -}}
    {{- end -}}
  {{- end -}}
  {{- $documents = append $documents $document -}}
{{- end -}}
{{- toJson $documents -}}
{{- end }}

{{/* JSON: the presets' documents and then the site's, in order. */}}
{{- define "gpugate.policyDocuments" -}}
{{- $documents := list -}}
{{- range include "gpugate.presets" . | fromJsonArray -}}
  {{- $text := $.Files.Get (printf "policies/%s.yaml" .) -}}
  {{- if not $text -}}
    {{- $known := list -}}
    {{- range $path, $_ := $.Files.Glob "policies/*.yaml" -}}
      {{- $known = append $known (base $path | trimSuffix ".yaml") -}}
    {{- end -}}
    {{- fail (printf "policy.presets: there is no preset %q; choose from: %s" . (sortAlpha $known | join ", ")) -}}
  {{- end -}}
  {{- $documents = append $documents (fromYaml $text) -}}
{{- end -}}
{{- $overlay := "" -}}
{{- range .Values.policy.presets -}}
  {{- if has . (list "multi-tenant" "permissive") -}}
    {{- $overlay = . -}}
  {{- else if and $overlay (has . (list "default" "gke" "jetson" "kops" "openshift")) -}}
    {{- fail (printf "policy.presets: %s must come after %s, which would undo it" $overlay .) -}}
  {{- end -}}
{{- end -}}
{{- $site := include "gpugate.parsePolicy" (list "policy.custom" (include "gpugate.customPolicy" .)) | fromJsonArray -}}
{{- range $name, $text := include "gpugate.folderFiles" . | fromYaml -}}
  {{- $site = concat $site (include "gpugate.parsePolicy" (list (print "policy.files." $name) $text) | fromJsonArray) -}}
{{- end -}}
{{- if not (or .Values.policy.presets $site) }}{{ fail "there is no policy: set policy.presets or policy.custom" }}{{ end -}}
{{- concat $documents $site | toJson -}}
{{- end }}
