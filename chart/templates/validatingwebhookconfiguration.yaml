{{- include "gpugate.checkOtherReleases" . }}
{{- $outage := include "gpugate.cel.outage" . | fromJson }}
{{- $changes := include "gpugate.cel.specOrAnnotationsChange" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "gpugate.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- include "gpugate.webhook" (list . "pods.validate" "closed" "newAndResized" (dict "fails-closed" $outage.closed)) | nindent 2 }}
  {{- with $outage.open }}
  {{- include "gpugate.webhook" (list $ "other-pods.validate" "open" "newAndResized" (dict "fails-open" .)) | nindent 2 }}
  {{- end }}
  {{- include "gpugate.webhook" (list . "pods.updates.validate" "closed" "podUpdates" (dict
      "changes" $changes "fails-closed" $outage.closed)) | nindent 2 }}
  {{- /* The other updates that a rule reads. An outage never blocks a label, or a finalizer. */}}
  {{- include "gpugate.webhook" (list . "other-pods.updates.validate" "brief" "podUpdates" (dict
      "fails-open" (printf "%s ? %s : %s" $changes (default "false" $outage.open) (include "gpugate.cel.changes" "labels")))) | nindent 2 }}
  {{- /* A claim's spec is immutable. The scheduler makes claims only for pods that were admitted. */}}
  {{- include "gpugate.webhook" (list . "pods.claims.validate" "closed" "claims" (dict
      "not-the-scheduler" "request.userInfo.username != 'system:kube-scheduler'")) | nindent 2 }}
  {{- /* Only warnings come of this one, and a controller has nobody to show them to. */}}
  {{- include "gpugate.webhook" (list . "workloads.validate" "brief" "workloads" (dict
      "changes" (print "request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || " $changes)
      "not-from-a-controller" (include "gpugate.cel.authored" .))) | nindent 2 }}
