{{- $closed := include "gpugate.cel.failsClosed" . }}
{{- $changes := include "gpugate.cel.specOrAnnotationsChange" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- include "gpugate.webhook" (list . "validate" "pods" "newContainers" (dict "closed" true "conditions" (dict "fails-closed" $closed))) | nindent 2 }}
  {{- if $closed }}
  {{- /*
  `other-pods` needs no condition: its route passes over a pod that is privileged, has a claim or
  requests a GPU by one of NVIDIA's names. So `pods` must take every one of those.
  */}}
  {{- include "gpugate.webhook" (list . "validate" "other-pods" "newContainers" (dict "route" "validate-others")) | nindent 2 }}
  {{- end }}
  {{- include "gpugate.webhook" (list . "validate" "pods.updates" "podUpdates"
      (dict "closed" true "conditions" (dict "changes" $changes "fails-closed" $closed))) | nindent 2 }}
  {{- if $closed }}
  {{- include "gpugate.webhook" (list . "validate" "other-pods.updates" "podUpdates"
      (dict "conditions" (dict "changes" $changes "fails-open" (printf "!(%s)" $closed)))) | nindent 2 }}
  {{- end }}
  {{- /* Their specs are immutable. */}}
  {{- include "gpugate.webhook" (list . "validate" "pods.claims" "claims" (dict "closed" true)) | nindent 2 }}
  {{- /* Only warnings come of this one, and a controller has nobody to show them to. */}}
  {{- include "gpugate.webhook" (list . "validate" "workloads" "workloads" (dict "brief" true "conditions" (dict
      "changes" (print "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || " $changes)
      "not-from-a-controller" (include "gpugate.cel.authored" .)))) | nindent 2 }}
