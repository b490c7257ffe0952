{{/* Two releases for one namespace would each judge what the other added, so the second stops. */}}

{{/* JSON: a label selector as a list of {key, operator, values}. */}}
{{- define "gpugate.requirements" -}}
{{- $all := default list .matchExpressions -}}
{{- range $key, $value := .matchLabels }}{{ $all = append $all (dict "key" $key "operator" "In" "values" (list $value)) }}{{ end -}}
{{- toJson $all -}}
{{- end }}

{{/* Something if no namespace can meet both the first requirement and the second. */}}
{{- define "gpugate.excludes" -}}
{{- $values := default list (first .).values -}}
{{- $rest := $values -}}
{{- range (last .).values }}{{ $rest = without $rest . }}{{ end -}}
{{- if eq (first .).key (last .).key -}}
  {{- get (dict "In DoesNotExist" true "Exists DoesNotExist" true "In In" (eq (len $rest) (len $values)) "In NotIn" (not $rest))
      (print (first .).operator " " (last .).operator) | default "" -}}
{{- end -}}
{{- end }}

{{- define "gpugate.checkOtherReleases" -}}
{{- $ours := include "gpugate.requirements" (include "gpugate.namespaceSelector" . | fromYaml) | fromJsonArray -}}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "").items -}}
  {{- if and .webhooks (eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "gpugate") (ne .metadata.name (include "gpugate.fullname" $)) -}}
    {{- $apart := "" -}}
    {{- range $theirs := include "gpugate.requirements" (first .webhooks).namespaceSelector | fromJsonArray -}}
      {{- range $ours }}{{ $apart = print $apart (include "gpugate.excludes" (list . $theirs)) (include "gpugate.excludes" (list $theirs .)) }}{{ end -}}
    {{- end -}}
    {{- if not $apart -}}
      {{- fail (printf "the release %s/%s already judges these namespaces, and two would refuse each other's pods. Keep one, or give each a webhook.namespaceSelector that keeps them apart"
          (dig "clientConfig" "service" "namespace" "" (first .webhooks)) (dig "labels" "app.kubernetes.io/instance" .metadata.name .metadata)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}
