{{- $closed := include "gpugate.cel.failsClosed" . }}
{{- $changes := include "gpugate.cel.specOrAnnotationsChange" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- range list (list "" "newContainers" "") (list ".updates" "podUpdates" $changes) }}
  {{- include "gpugate.webhook" (list $ "validate" (print "pods" (first .)) (index . 1)
      (dict "closed" true "conditions" (dict "changes" (last .) "fails-closed" $closed))) | nindent 2 }}
  {{- if $closed }}
  {{- include "gpugate.webhook" (list $ "validate" (print "other-pods" (first .)) (index . 1)
      (dict "conditions" (dict "changes" (last .) "fails-open" (printf "!(%s)" $closed)))) | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- /* Their specs are immutable. */}}
  {{- include "gpugate.webhook" (list . "validate" "pods.claims" "claims" (dict "closed" true)) | nindent 2 }}
  {{- /* Only warnings come of this one, and a controller has nobody to show them to. */}}
  {{- include "gpugate.webhook" (list . "validate" "workloads" "workloads" (dict "brief" true "conditions" (dict
      "changes" (print "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || " $changes)
      "not-from-a-controller" (include "gpugate.cel.authored" .)))) | nindent 2 }}
