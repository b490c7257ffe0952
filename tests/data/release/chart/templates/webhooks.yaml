{{- /*
A webhook has one failure policy. To refuse only some pods in an outage, each route is therefore
registered twice: `pods` takes those, and `other-pods` takes the rest and fails open.

The Secret of tls.mode=helm is here because it must come from the same render as the caBundle.
*/ -}}

{{- /* One webhook. Takes a dict of root, caBundle, name, path, failurePolicy and conditions. */ -}}
{{- define "gpugate.webhook" -}}
{{- $ := .root -}}
- name: {{ .name }}.{{ .path }}.gpugate.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: {{ .failurePolicy }}
  timeoutSeconds: {{ .timeoutSeconds | default $.Values.webhook.timeoutSeconds }}
  clientConfig:
    service:
      namespace: {{ $.Release.Namespace | quote }}
      name: {{ include "gpugate.fullname" $ }}
      port: 443
      path: /{{ .path }}
    {{- with .caBundle }}
    caBundle: {{ . }}
    {{- end }}
  namespaceSelector:
    {{- include "gpugate.namespaceSelector" $ | nindent 4 }}
  {{- $conditions := list }}
  {{- range $name, $expression := set .conditions "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" $) }}
    {{- with $expression }}{{ $conditions = append $conditions (dict "name" $name "expression" .) }}{{ end }}
  {{- end }}
  {{- with $conditions }}
  matchConditions:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* Takes the operations on pods. A rule for `pods` alone would miss `kubectl debug`. */ -}}
{{- define "gpugate.podRules" -}}
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: {{ toJson . }}
    scope: Namespaced
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers]
    operations: [UPDATE]
    scope: Namespaced
{{- end }}

{{- $caBundle := "" }}
{{- if eq .Values.tls.mode "existing" }}
  {{- $caBundle = include "gpugate.existingCABundle" . }}
{{- else if eq .Values.tls.mode "helm" }}
  {{- $data := include "gpugate.helmSecretData" . | fromJson }}
  {{- $caBundle = print (get $data "ca.crt" | b64dec) (get $data "previous-ca.crt" | b64dec) | b64enc }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "gpugate.metadata" (list . "-tls-helm") | nindent 2 }}
  annotations:
    gpugate.io/generation: {{ int .Values.tls.helm.generation | quote }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}

{{- $closed := include "gpugate.cel.failsClosed" . }}
{{- $pods := dict "root" . "caBundle" $caBundle "name" "pods" "failurePolicy" .Values.webhook.failurePolicy }}
{{- $others := dict "root" . "caBundle" $caBundle "name" "other-pods" "failurePolicy" "Ignore" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "gpugate.fullname" . }}
  labels:
    {{- include "gpugate.labels" (list .) | nindent 4 }}
  annotations:
    {{- include "gpugate.webhookAnnotations" . | nindent 4 }}
webhooks:
  {{- $mutators := list (merge (dict "conditions" (dict "fails-closed" $closed)) $pods) }}
  {{- if $closed }}
    {{- /*
    A later webhook may add a pod's first GPU container. The API server then calls again only
    those that it called before, so this one must take any pod that `pods` has not yet changed.
    */}}
    {{- $rest := printf "!%s || !(%s)" (include "gpugate.cel.hasAnnotation" "gpugate.io/profiles") $closed }}
    {{- $mutators = append $mutators (merge (dict "conditions" (dict "fails-open" $rest)) $others) }}
  {{- end }}
  {{- range $mutators }}
  {{- include "gpugate.webhook" (set . "path" "mutate") | nindent 2 }}
    reinvocationPolicy: IfNeeded
    {{- include "gpugate.podRules" (list "CREATE") | nindent 4 }}
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "gpugate.fullname" . }}
  labels:
    {{- include "gpugate.labels" (list .) | nindent 4 }}
  annotations:
    {{- include "gpugate.webhookAnnotations" . | nindent 4 }}
webhooks:
  {{- $changes := include "gpugate.cel.specOrAnnotationsChange" . }}
  {{- $validators := list (set $pods "conditions" (dict "changes" $changes "fails-closed" $closed)) }}
  {{- if $closed }}
    {{- $validators = append $validators (set $others "conditions" (dict "changes" $changes "fails-open" (printf "!(%s)" $closed))) }}
  {{- end }}
  {{- range $validators }}
  {{- include "gpugate.webhook" (set . "path" "validate") | nindent 2 }}
    {{- include "gpugate.podRules" (list "CREATE" "UPDATE") | nindent 4 }}
  {{- end }}
  {{- /* Only warnings come of this one, and a controller has nobody to show them to. */}}
  {{- $authored := "!has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(o, has(o.controller) && o.controller)" }}
  {{- include "gpugate.webhook" (dict "root" . "caBundle" $caBundle "name" "workloads" "path" "validate"
      "failurePolicy" "Ignore" "timeoutSeconds" (min 2 .Values.webhook.timeoutSeconds)
      "conditions" (dict "changes" $changes "not-from-a-controller" $authored)) | nindent 2 }}
    rules:
      {{- range $group, $resources := dict
          "" (list "replicationcontrollers")
          "apps" (list "daemonsets" "deployments" "replicasets" "statefulsets")
          "batch" (list "cronjobs" "jobs") }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: [v1]
        resources: {{ toJson $resources }}
        operations: [CREATE, UPDATE]
        scope: Namespaced
      {{- end }}
