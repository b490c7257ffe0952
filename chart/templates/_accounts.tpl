{{/*
The accounts that profiles assign. Tenants' workloads live in and under them and their namespaces,
so neither Helm nor Argo CD may delete those. Only the SCC binding goes with the release.
*/}}

{{/* JSON: [{namespace, name}] to create: the value `accounts`, or else those assigned by name. */}}
{{- define "gpugate.accounts" -}}
{{- $accounts := list -}}
{{- range $name, $namespaces := (include "gpugate.policy" . | fromJson).assigned -}}
  {{- range uniq $namespaces -}}
    {{- if not (regexMatch "[*@]" .) }}{{ $accounts = append $accounts (dict "namespace" . "name" $name) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- kindIs "slice" .Values.accounts | ternary .Values.accounts $accounts | toJson -}}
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
JSON: the names of the accounts that get the privileged SCC. One that only the site's policy assigns
may be meant for something else, such as a cloud role, and gets it only if `accounts` lists it.
*/}}
{{- define "gpugate.sccAccounts" -}}
{{- $listed := list -}}
{{- range .Values.accounts }}{{ $listed = append $listed .name }}{{ end -}}
{{- kindIs "slice" .Values.accounts | ternary $listed (include "gpugate.presetNames" . | fromJson).accounts | uniq | toJson -}}
{{- end }}

{{/* The apiVersion of the MutatingAdmissionPolicy, or nothing if there is to be none. */}}
{{- define "gpugate.proposalAPI" -}}
{{- $served := "" -}}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" -}}
  {{- if $.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}{{ $served = . }}{{ end -}}
{{- end -}}
{{- if include "gpugate.switch" (list .Values.mutatingAdmissionPolicy.enabled (and (include "gpugate.onOpenShift" .) $served)) -}}
  {{- if omit (include "gpugate.policy" . | fromJson).assigned "default" }}{{ default "admissionregistration.k8s.io/v1" $served }}{{ end -}}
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
