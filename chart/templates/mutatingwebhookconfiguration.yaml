{{- $changes := include "gpugate.cel.specOrAnnotationsChange" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- if include "gpugate.requiresMutation" . }}
  {{- include "gpugate.webhook" (list . "mutate" "pods" "newContainers" dict) | nindent 2 }}
  {{- else }}
  {{- $closed := include "gpugate.cel.failsClosed" . }}
  {{- include "gpugate.webhook" (list . "mutate" "pods" "newContainers" (dict "closed" true "conditions" (dict "fails-closed" $closed))) | nindent 2 }}
  {{- with $closed }}
  {{- /*
  A later webhook may add a pod's first GPU container. The API server then calls again only
  those that it called before, so this one must take any pod that `pods` has not yet changed.
  */}}
  {{- $rest := printf "!%s || !(%s)" (include "gpugate.cel.hasAnnotation" "gpugate.io/profiles") . }}
  {{- include "gpugate.webhook" (list $ "mutate" "other-pods" "newContainers" (dict "conditions" (dict "fails-open" $rest))) | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- /* Puts back what was added at creation, so that applying a pod's manifest again works. */}}
  {{- include "gpugate.webhook" (list . "mutate" "pods.updates" "podUpdates" (dict "conditions" (dict "changes" $changes))) | nindent 2 }}
  {{- if .Values.webhook.mutateWorkloads }}
  {{- include "gpugate.webhook" (list . "mutate" "workloads" "workloads" (dict "brief" true "conditions" (dict
      "not-from-a-controller" (include "gpugate.cel.authored" .)))) | nindent 2 }}
  {{- end }}
