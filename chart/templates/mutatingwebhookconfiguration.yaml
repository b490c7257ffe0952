{{- $outage := include "gpugate.cel.outage" . | fromJson -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- if $outage.open }}
  {{- /*
  A later webhook may add a pod's first GPU, and the API server then calls again only those that it
  called before. So `other-pods` takes a pod whatever it requests, and `pods` stands behind it.
  */}}
  {{- $unmutated := printf "(%s) && !(%s)" $outage.closed (include "gpugate.cel.hasRecord" "object") }}
  {{- with $outage.may }}{{ $unmutated = printf "!(%s) || %s" . $unmutated }}{{ end }}
  {{- include "gpugate.webhook" (list . "other-pods.mutate" "open" "newContainers" (dict "may-fail-open" $outage.may)) | nindent 2 }}
  {{- include "gpugate.webhook" (list . "pods.mutate" "closed" "newContainers" (dict "fails-closed" $unmutated)) | nindent 2 }}
  {{- else }}
  {{- include "gpugate.webhook" (list . "pods.mutate" "closed" "newContainers" dict) | nindent 2 }}
  {{- end }}
  {{- /* Puts back what was added at creation, so that applying a pod's manifest again works. */}}
  {{- include "gpugate.webhook" (list . "pods.updates.mutate" "open" "podUpdates" (dict
      "changes" (include "gpugate.cel.specOrAnnotationsChange" .))) | nindent 2 }}
  {{- if .Values.webhook.mutateWorkloads }}
  {{- /* Without what gpugate added, the same manifest would roll a Deployment and fail a Job. */}}
  {{- $authored := include "gpugate.cel.authored" . }}
  {{- $ours := printf "request.operation == 'UPDATE' && %s && (!(%s) || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec)"
      (include "gpugate.cel.hasRecord" "oldObject") (include "gpugate.cel.hasRecord" "object") }}
  {{- include "gpugate.webhook" (list . "workloads.mutate" "brief" "workloads" (dict
      "fails-open" (printf "!(%s)" $ours) "not-from-a-controller" $authored)) | nindent 2 }}
  {{- include "gpugate.webhook" (list . "workloads.updates.mutate" "closed" "workloads" (dict
      "fails-closed" $ours "not-from-a-controller" $authored)) | nindent 2 }}
  {{- end }}
