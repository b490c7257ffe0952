{{/*
The accounts that profiles assign. Tenants' workloads live in and under them and their namespaces,
so neither Helm nor Argo CD may delete those. Only the SCC binding goes with the release.
*/}}

{{/* JSON: [{namespace, name}] for each namespace that a profile with an account names outright. */}}
{{- define "gpugate.assignedAccounts" -}}
{{- $accounts := list -}}
{{- range $profile := (include "gpugate.policy" . | fromJson).profiles -}}
  {{- range $namespace := $profile.namespaces -}}
    {{- range contains "*" $namespace | ternary list $profile.accounts -}}
      {{- $accounts = append $accounts (dict "namespace" $namespace "name" .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- uniq $accounts | toJson -}}
{{- end }}

{{/* JSON: [{namespace, name}] to create, from the value `accounts` or else from the profiles. */}}
{{- define "gpugate.accounts" -}}
{{- if kindIs "slice" .Values.accounts }}{{ toJson .Values.accounts }}{{ else }}{{ include "gpugate.assignedAccounts" . }}{{ end -}}
{{- end }}

{{/* JSON: the names of those accounts, by namespace. */}}
{{- define "gpugate.accountsByNamespace" -}}
{{- $names := dict -}}
{{- range include "gpugate.accounts" . | fromJsonArray -}}
  {{- $_ := set $names .namespace (append (get $names .namespace | default list) .name) -}}
{{- end -}}
{{- toJson $names -}}
{{- end }}

{{/*
JSON: the names of the presets' own accounts, which get the privileged SCC. One that only the
site's policy assigns may be meant for something else, such as a cloud role.
*/}}
{{- define "gpugate.presetAccounts" -}}
{{- $names := list -}}
{{- range .Values.policy.presets -}}
  {{- range (printf "policies/%s.yaml" . | $.Files.Get | fromYaml).profiles -}}
    {{- $names = append $names (dig "add" "serviceAccountName" "" .) -}}
  {{- end -}}
{{- end -}}
{{- compact $names | uniq | toJson -}}
{{- end }}

{{/*
JSON: [{namespace, name, profiles}] where the webhook is sure to give `name` to a GPU pod under
`default`, unless the pod declines all of `profiles`. Those are the plain ones that come before any
profile with another account.
*/}}
{{- define "gpugate.earlyAccounts" -}}
{{- $policy := include "gpugate.policy" . | fromJson -}}
{{- $gpus := include "gpugate.globsAsRegex" $policy.gpuResources -}}
{{- $namespaces := list -}}
{{- range concat (include "gpugate.assignedAccounts" . | fromJsonArray) (default list .Values.accounts) -}}
  {{- if not (or $policy.doubts (regexMatch (include "gpugate.globsAsRegex" $policy.exempt.namespaces) .namespace)) -}}
    {{- $namespaces = append $namespaces .namespace -}}
  {{- end -}}
{{- end -}}
{{- range $from, $to := $policy.renames -}}
  {{- if and (regexMatch $gpus $from) (not (regexMatch $gpus $to)) }}{{ $namespaces = list }}{{ end -}}
{{- end -}}
{{- $early := list -}}
{{- range $namespace := uniq $namespaces | sortAlpha -}}
  {{- $seen := list -}}
  {{- $plain := list -}}
  {{- range $policy.profiles -}}
    {{- if and .accounts (regexMatch (include "gpugate.globsAsRegex" .namespaces) $namespace) -}}
      {{- $seen = concat $seen .accounts | uniq -}}
      {{- if and .plain (eq (len $seen) 1) }}{{ $plain = append $plain .name }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- /* The webhook leaves a pod under `default` if it would lose a grant that it needs. */ -}}
  {{- range $policy.defaultGrants -}}
    {{- if and $plain (regexMatch (include "gpugate.globsAsRegex" .namespaces) $namespace) -}}
      {{- if not (regexMatch (include "gpugate.globsAsRegex" .accounts) (first $seen)) }}{{ $plain = list }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- with $plain }}{{ $early = append $early (dict "namespace" $namespace "name" (first $seen) "profiles" .) }}{{ end -}}
{{- end -}}
{{- toJson $early -}}
{{- end }}

{{/* The apiVersion of the MutatingAdmissionPolicy, or nothing if there is to be none. */}}
{{- define "gpugate.accountPolicyAPI" -}}
{{- $served := "" -}}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" -}}
  {{- if $.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}{{ $served = . }}{{ end -}}
{{- end -}}
{{- if include "gpugate.switch" (list .Values.mutatingAdmissionPolicy.enabled (and (has "openshift" .Values.policy.presets) (ne $served ""))) -}}
  {{- if include "gpugate.earlyAccounts" . | fromJsonArray }}{{ default "admissionregistration.k8s.io/v1" $served }}{{ end -}}
{{- end -}}
{{- end }}

{{/* "true" if an object is absent or came from this release. Takes (list $ KIND NAMESPACE NAME). */}}
{{- define "gpugate.absentOrOurs" -}}
{{- $ := first . -}}
{{- $found := lookup "v1" (index . 1) (index . 2) (index . 3) -}}
{{- $annotations := dig "metadata" "annotations" dict $found -}}
{{- if or (not $found) (and
    (eq (get $annotations "meta.helm.sh/release-name") $.Release.Name)
    (eq (get $annotations "meta.helm.sh/release-namespace") $.Release.Namespace)) }}true{{ end -}}
{{- end }}

{{- define "gpugate.keptMetadata" -}}
labels:
  {{- include "gpugate.labels" (list .) | nindent 2 }}
annotations:
  helm.sh/resource-policy: keep
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
