{{- $changes := include "gpugate.cel.specOrAnnotationsChange" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- /*
  Where only some pods fail closed, the validator alone tells them apart: a condition here would be
  evaluated twice, and every pod must be sent in case a later webhook adds its first GPU container.
  With --require-mutation the validator refuses a pod for which only this call failed.
  */}}
  {{- include "gpugate.webhook" (list . "mutate" "pods" "newContainers" (dict "closed" (not (include "gpugate.cel.failsClosed" .)))) | nindent 2 }}
  {{- /* Puts back what was added at creation, so that applying a pod's manifest again works. */}}
  {{- include "gpugate.webhook" (list . "mutate" "pods.updates" "podUpdates" (dict "conditions" (dict "changes" $changes))) | nindent 2 }}
  {{- if .Values.webhook.mutateWorkloads }}
  {{- include "gpugate.webhook" (list . "mutate" "workloads" "workloads" (dict "brief" true "conditions" (dict
      "not-from-a-controller" (include "gpugate.cel.authored" .)))) | nindent 2 }}
  {{- end }}
