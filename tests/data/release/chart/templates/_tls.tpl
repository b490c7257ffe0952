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

{{/* JSON: the data of the Secret for tls.mode=helm. A first render is random: include it once. */}}
{{- define "gpugate.helmSecretData" -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "gpugate.tlsSecretName" .) -}}
{{- $data := default dict $secret.data -}}
{{- if ne (dig "metadata" "annotations" "gpugate.io/generation" "" $secret) (toString (int .Values.tls.helm.generation)) -}}
  {{- $days := int .Values.tls.helm.validityDays -}}
  {{- $host := include "gpugate.serviceHost" . -}}
  {{- $ca := genCA "gpugate-ca" $days -}}
  {{- $leaf := genSignedCert (include "gpugate.fullname" .) nil (list $host) $days $ca -}}
  {{- $previous := get $data "ca.crt" -}}
  {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) -}}
  {{- /* Replicas serve the old certificate until their kubelet notices the new one. */ -}}
  {{- with $previous }}{{ $_ := set $data "previous-ca.crt" . }}{{ end -}}
{{- end -}}
{{- toJson $data -}}
{{- end }}

{{/* The caBundle for tls.mode=existing, or nothing if an annotation may ask an injector for it. */}}
{{- define "gpugate.existingCABundle" -}}
{{- if .Values.tls.existing.caBundle -}}
  {{- b64enc .Values.tls.existing.caBundle -}}
{{- else if not (regexMatch "inject" (default dict .Values.webhook.annotations | keys | join " ")) -}}
  {{- lookup "v1" "Secret" .Release.Namespace (include "gpugate.tlsSecretName" .) | dig "data" "ca.crt" ""
      | required "tls.mode=existing needs tls.existing.caBundle, or a ca.crt in the Secret that Helm can read" -}}
{{- end -}}
{{- end }}

{{- define "gpugate.webhookAnnotations" -}}
{{- $annotations := deepCopy (default dict .Values.webhook.annotations) -}}
{{- if eq .Values.tls.mode "cert-manager" -}}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/" (include "gpugate.fullname" .)) -}}
{{- else if eq .Values.tls.mode "openshift" -}}
  {{- $_ := set $annotations "service.beta.openshift.io/inject-cabundle" "true" -}}
{{- end -}}
{{- toYaml $annotations -}}
{{- end }}
