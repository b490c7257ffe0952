{{/* Names, labels, and what the pods of the server, the lint hook and the writer share. */}}

{{/* Short enough to take a suffix. */}}
{{- define "gpugate.fullname" -}}
{{- $name := contains "gpugate" .Release.Name | ternary .Release.Name (print .Release.Name "-gpugate") -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "gpugate.selectorLabels" -}}
app.kubernetes.io/name: gpugate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: webhook
{{- end }}

{{/* Takes (list $ EXTRA...). The chart's own labels win, so that selectors keep working. */}}
{{- define "gpugate.labels" -}}
{{- $ := first . -}}
{{- $labels := include "gpugate.selectorLabels" $ | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $.Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $.Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (print $.Chart.Name "-" $.Chart.Version | replace "+" "_") -}}
{{- range append (rest .) $.Values.commonLabels -}}
  {{- $labels = merge $labels (default dict .) -}}
{{- end -}}
{{- toYaml $labels -}}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes (list $ SUFFIX EXTRA-LABELS...). */}}
{{- define "gpugate.metadata" -}}
{{- $ := first . -}}
name: {{ include "gpugate.fullname" $ }}{{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "gpugate.labels" (prepend (rest (rest .)) $) | nindent 2 }}
{{- end }}

{{/* The same for an object outside namespaces. Takes (list $ SUFFIX). */}}
{{- define "gpugate.clusterMetadata" -}}
name: {{ include "gpugate.fullname" (first .) }}{{ last . }}
labels:
  {{- include "gpugate.labels" (list (first .)) | nindent 2 }}
{{- end }}

{{/* "true" or nothing. Takes (list VALUE WHAT-AUTO-MEANS). */}}
{{- define "gpugate.switch" -}}
{{- if eq (toString (first .)) "auto" | ternary (last .) (first .) }}true{{ end -}}
{{- end }}

{{- define "gpugate.onOpenShift" -}}
{{- $detected := or (has "openshift" .Values.policy.presets) (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{- include "gpugate.switch" (list .Values.openshift.enabled $detected) -}}
{{- end }}

{{- define "gpugate.podAnnotations" -}}
{{- $annotations := deepCopy (default dict .Values.podAnnotations) -}}
{{- if include "gpugate.onOpenShift" . -}}
  {{- $annotations = merge $annotations (dict "openshift.io/required-scc" "restricted-v2") -}}
{{- end -}}
{{- toYaml $annotations -}}
{{- end }}

{{/* In `default` gpugate judges its own pods, and would refuse them a system class. */}}
{{- define "gpugate.priorityClass" -}}
{{- .Values.priorityClassName | default (eq .Release.Namespace "default" | ternary "" "system-cluster-critical") -}}
{{- end }}

{{- define "gpugate.podSpec" -}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* It ends with `env`, so that more entries may follow. */}}
{{- define "gpugate.container" -}}
{{- $image := .Values.image -}}
{{- $repository := required "set image.repository: no image is published, so build the Dockerfile and push it" $image.repository -}}
{{- /* A values file gives an unquoted number as a float, which would print with an exponent. */ -}}
{{- $tag := kindIs "float64" $image.tag | ternary (int64 $image.tag) $image.tag | default .Chart.AppVersion -}}
image: {{ empty $image.digest | ternary (printf "%s:%v" $repository $tag) (print $repository "@" $image.digest) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- /* The webhook never sees these pods, so they hide the GPUs themselves, as an audit expects. */}}
env:
  - {name: NVIDIA_VISIBLE_DEVICES, value: void}
{{- end }}

{{/* JSON: the writer's jobs that are on. Under --reuse-values, any newer value may be absent. */}}
{{- define "gpugate.controlJobs" -}}
{{- $jobs := list -}}
{{- range $job, $on := dict "accounts" (.Values.control).accounts "certificates" (eq .Values.tls.mode "auto") "quotas" (.Values.control).quotas "reports" (.Values.control).reports -}}
  {{- if $on }}{{ $jobs = append $jobs $job }}{{ end -}}
{{- end -}}
{{- toJson $jobs -}}
{{- end }}

{{/* "true" or nothing, for a value that is true by default. */}}
{{- define "gpugate.unlessFalse" }}{{ if ne (toString .) "false" }}true{{ end }}{{ end }}

{{/* Ends the metadata of what the hook's Job needs. It goes when the Job ends, well or not. */}}
{{- define "gpugate.forTheHook" -}}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: "-1"
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end }}

{{/* JSON: the policies of guard-policies.yaml that are on. Their API is served from 1.30. */}}
{{- define "gpugate.guards" -}}
{{- $guards := list "grace-periods" (and (include "gpugate.unlessFalse" .Values.reserveNamespaces) "namespaces") | compact -}}
{{- semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version | ternary $guards list | toJson -}}
{{- end }}
