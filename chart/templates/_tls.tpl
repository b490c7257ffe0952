{{/* The serving certificate, in each tls.mode. */}}

{{- define "gpugate.serviceHost" -}}
{{ include "gpugate.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* Each mode has a Secret of its own, so that a change of mode never has two owners for one. */}}
{{- define "gpugate.tlsSecretName" -}}
{{- if eq .Values.tls.mode "existing" -}}
  {{- required "tls.mode=existing needs tls.existing.secretName" .Values.tls.existing.secretName -}}
{{- else -}}
  {{- include "gpugate.fullname" . }}-tls-{{ .Values.tls.mode -}}
{{- end -}}
{{- end }}

{{/* The caBundle that the API server has now, or nothing. */}}
{{- define "gpugate.liveCABundle" -}}
{{- $live := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" (include "gpugate.fullname" .) -}}
{{- default (list dict) $live.webhooks | first | dig "clientConfig" "caBundle" "" -}}
{{- end }}

{{/* JSON: the Secret's data for tls.mode=helm. A new one is random, so it is made once a render. */}}
{{- define "gpugate.helmSecretData" -}}
{{- if not (hasKey . "helmSecretData") -}}
  {{- $secret := lookup "v1" "Secret" .Release.Namespace (include "gpugate.tlsSecretName" .) -}}
  {{- $data := default dict $secret.data -}}
  {{- if ne (dig "metadata" "annotations" "gpugate.io/generation" "" $secret) (toString (int .Values.tls.helm.generation)) -}}
    {{- $days := int .Values.tls.helm.validityDays -}}
    {{- $host := include "gpugate.serviceHost" . -}}
    {{- $ca := genCAWithKey "gpugate-ca" $days (genPrivateKey "ecdsa") -}}
    {{- $leaf := genSignedCertWithKey (include "gpugate.fullname" .) nil (list $host) $days $ca (genPrivateKey "ecdsa") -}}
    {{- $previous := get $data "ca.crt" | default (include "gpugate.liveCABundle" .) -}}
    {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) -}}
    {{- /* Replicas serve the old certificate until their kubelet notices the new one, even if
           the Secret was deleted. */ -}}
    {{- with $previous }}{{ $_ := set $data "previous-ca.crt" . }}{{ end -}}
  {{- end -}}
  {{- $_ := set . "helmSecretData" (toJson $data) -}}
{{- end -}}
{{- .helmSecretData -}}
{{- end }}

{{/*
For a release that moves to tls.mode=auto: the caBundle as it is now, because Helm would remove one
that it no longer renders. Only a server-side apply lets the writer take the field over; after that,
and on a new install, this gives nothing.
*/}}
{{- define "gpugate.movingCABundle" -}}
{{- if not (hasKey . "movingCABundle") -}}
  {{- $live := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" (include "gpugate.fullname" .) -}}
  {{- $writers := list -}}
  {{- range dig "metadata" "managedFields" list $live }}{{ $writers = append $writers (print .manager "/" .operation) }}{{ end -}}
  {{- $left := or (dig "metadata" "annotations" "gpugate.io/ca-bundle" "" $live) (and (has "helm/Apply" $writers) (has "gpugate/Update" $writers)) -}}
  {{- $_ := set . "movingCABundle" (empty $left | ternary (include "gpugate.liveCABundle" .) "") -}}
{{- end -}}
{{- .movingCABundle -}}
{{- end }}

{{/* Nothing where another program writes it: by the mode, or by an annotation for an injector. */}}
{{- define "gpugate.caBundle" -}}
{{- if and (eq .Values.tls.mode "existing") .Values.tls.existing.caBundle -}}
  {{- b64enc .Values.tls.existing.caBundle -}}
{{- else if and (eq .Values.tls.mode "existing") (not (contains "inject" (default dict .Values.webhook.annotations | keys | join " "))) -}}
  {{- lookup "v1" "Secret" .Release.Namespace (include "gpugate.tlsSecretName" .) | dig "data" "ca.crt" ""
      | required "tls.mode=existing needs tls.existing.caBundle, or a ca.crt in the Secret that Helm can read" -}}
{{- else if eq .Values.tls.mode "auto" -}}
  {{- include "gpugate.movingCABundle" . -}}
{{- else if eq .Values.tls.mode "helm" -}}
  {{- $data := include "gpugate.helmSecretData" . | fromJson -}}
  {{- print (get $data "ca.crt" | b64dec) (get $data "previous-ca.crt" | b64dec) | b64enc -}}
{{- end -}}
{{- end }}

{{/* The metadata of the two webhook configurations. */}}
{{- define "gpugate.configurationMetadata" -}}
{{- /* AKS would otherwise edit the namespaceSelectors, and the next upgrade would conflict. */ -}}
{{- $annotations := merge (deepCopy (default dict .Values.webhook.annotations)) (dict "admissions.enforcer/disabled" "true") -}}
{{- if eq .Values.tls.mode "cert-manager" -}}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/" (include "gpugate.fullname" .)) -}}
{{- else if eq .Values.tls.mode "auto" -}}
  {{- $_ := set $annotations "gpugate.io/inject-ca-from" (print .Release.Namespace "/" (include "gpugate.tlsSecretName" .)) -}}
  {{- if not (include "gpugate.movingCABundle" .) }}{{ $_ := set $annotations "gpugate.io/ca-bundle" "left-to-control" }}{{ end -}}
{{- else if eq .Values.tls.mode "openshift" -}}
  {{- $_ := set $annotations "service.beta.openshift.io/inject-cabundle" "true" -}}
{{- end -}}
{{ include "gpugate.clusterMetadata" (list . "") }}
{{ dict "annotations" $annotations | toYaml }}
{{- end }}
