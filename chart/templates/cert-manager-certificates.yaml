{{- if eq .Values.tls.mode "cert-manager" }}
{{- $name := include "gpugate.fullname" . }}
{{- if not .Values.tls.certManager.issuerRef }}
{{- /* A lasting authority, so that renewing the server's certificate leaves the caBundle valid. */}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "gpugate.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: gpugate-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "gpugate.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "gpugate.tlsSecretName" . }}
  dnsNames: [{{ include "gpugate.serviceHost" . }}]
  usages: [digital signature, server auth]
  duration: {{ .Values.tls.certManager.duration }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- .Values.tls.certManager.issuerRef | default (dict "kind" "Issuer" "name" (print $name "-ca")) | toYaml | nindent 4 }}
{{- end }}
