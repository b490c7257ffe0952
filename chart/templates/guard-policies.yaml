{{- /* What the API server enforces by itself, so that it neither needs gpugate nor waits for it. */ -}}

{{- /* Exemptions and grants go by a namespace's name, so whoever makes the namespace gets them. */ -}}
{{- define "gpugate.guard.namespaces" -}}
{{- $names := concat (include "gpugate.skippedNamespaces" . | fromJsonArray) (include "gpugate.presetNames" . | fromJson).namespaces -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE]}
{{ include "gpugate.conditions" (dict
    "reserved" (print "object.metadata.name." (include "gpugate.cel.matches" $names))
    "not-an-exempt-user" (include "gpugate.cel.notExemptUser" .)) }}
validations:
  - expression: >-
      authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations')
      .name('{{ include "gpugate.fullname" . }}').check('delete').allowed()
    reason: Forbidden
    message: >-
      this name is reserved, because gpugate trusts the namespace that has it;
      choose another, or ask a cluster admin to create it
{{- end }}

{{- /*
A deletion's grace period replaces the pod's own, and would outlast its deadline. An eviction does
not show the pod, so it is bounded whatever the pod is.
*/ -}}
{{- define "gpugate.guard.grace-periods" -}}
matchConstraints:
  namespaceSelector:
    {{- include "gpugate.namespaceSelector" . | nindent 4 }}
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE]}
    - {apiGroups: [""], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}
{{ include "gpugate.conditions" (dict
    "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" .)
    "not-an-exempt-user" (include "gpugate.cel.notExemptUser" .)) }}
variables:
  - name: evicts
    expression: request.operation == 'CREATE'
  - name: seconds
    expression: >-
      (variables.evicts ? dyn(object).?deleteOptions.?gracePeriodSeconds
      : dyn(request).?options.?gracePeriodSeconds).orValue(0)
validations:
  - expression: >-
      variables.seconds <= 3600
      || !variables.evicts && (!has(dyn(oldObject).spec.activeDeadlineSeconds)
      || variables.seconds <= dyn(oldObject).spec.terminationGracePeriodSeconds)
      || (variables.evicts ? authorizer.group('').resource('pods').subresource('eviction').check('create')
      : authorizer.group('').resource('pods').check('delete')).allowed()
    reason: Forbidden
    message: >-
      a grace period may be at most 3600 seconds, so that no pod outlasts its run time;
      leave it out, and the pod's own applies
{{- end }}

{{- range include "gpugate.guards" . | fromJsonArray }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "gpugate.clusterMetadata" (list $ (print "-" .)) | nindent 2 }}
spec:
  failurePolicy: Fail
  {{- include (print "gpugate.guard." .) $ | nindent 2 }}
{{- end }}
