{{- /* What RBAC cannot say of the writer. Each policy looks at the writer's requests alone. */ -}}

{{- /* A false owner would get the object deleted, and a finalizer would keep it from that. */ -}}
{{- define "gpugate.control.sameMetadata" -}}
{{- range $at, $field := . }}{{ if $at }} && {{ end }}object.metadata.?{{ $field }} == oldObject.metadata.?{{ $field }}{{ end -}}
{{- end }}

{{- define "gpugate.control.plainMetadata" -}}
object.metadata.?labels.orValue({}) == {'app.kubernetes.io/managed-by': 'gpugate'} && !has(object.metadata.annotations) && !has(object.metadata.finalizers)
{{- end }}

{{- /* Takes the name of a ClusterRole. */ -}}
{{- define "gpugate.control.ownedBy" -}}
object.metadata.?ownerReferences.orValue([]).map(o, o.kind + '/' + o.name) == ['ClusterRole/{{ . }}']
{{- end }}

{{- define "gpugate.control.onlyOurs" -}}
- expression: oldObject == null || oldObject.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'gpugate'
  message: gpugate's writer may change or delete only what it made
{{- end }}

{{- define "gpugate.control.limits.certificates" -}}
matchConstraints:
  resourceRules:
    - apiGroups: [admissionregistration.k8s.io]
      apiVersions: [v1]
      resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
      resourceNames: [{{ include "gpugate.fullname" . }}]
      operations: [UPDATE]
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [secrets]
      resourceNames: [{{ include "gpugate.tlsSecretName" . }}]
      operations: [UPDATE]
variables:
  {{- /* Of each webhook, in order, every field but the caBundle. */}}
  {{- range $name, $object := dict "new" "object" "old" "oldObject" }}
  - name: {{ $name }}
    expression: >-
      dyn({{ $object }}).?webhooks.orValue([]).map(w, [w.?name, w.clientConfig.?service, w.clientConfig.?url,
      w.?rules, w.?namespaceSelector, w.?objectSelector, w.?matchConditions, w.?matchPolicy, w.?failurePolicy,
      w.?sideEffects, w.?timeoutSeconds, w.?admissionReviewVersions, w.?reinvocationPolicy])
  {{- end }}
validations:
  - expression: >-
      request.kind.kind == 'Secret' || variables.new == variables.old &&
      {{ include "gpugate.control.sameMetadata" (list "annotations" "labels" "finalizers" "ownerReferences") }}
    message: gpugate's writer may change only the caBundles
  - expression: >-
      request.kind.kind != 'Secret' || !has(dyn(object).immutable) &&
      object.metadata.?annotations.orValue({}).all(k, oldObject.metadata.?annotations[?k] == object.metadata.?annotations[?k]) &&
      {{ include "gpugate.control.sameMetadata" (list "labels" "finalizers" "ownerReferences") }}
    message: gpugate's writer may change only the Secret's data
{{- end }}

{{- define "gpugate.control.limits.accounts" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], operations: [CREATE]}
validations:
  - expression: {{ print "object.metadata.name in " (include "gpugate.control.accounts" .) | quote }}
    message: gpugate's writer may make only the accounts that the policy assigns
  - expression: >-
      {{ include "gpugate.control.plainMetadata" . }} && !has(object.metadata.ownerReferences) &&
      !has(object.secrets) && !has(object.imagePullSecrets)
    message: gpugate's writer may give an account nothing but its label
{{- end }}

{{- define "gpugate.control.limits.scc" -}}
{{- $name := print (include "gpugate.control.name" .) "-scc" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE, DELETE]}
validations:
  {{- include "gpugate.control.onlyOurs" . | nindent 2 }}
  - expression: >-
      object == null || object.metadata.name == '{{ $name }}' && {{ include "gpugate.control.plainMetadata" . }} &&
      object.roleRef.kind == 'ClusterRole' && object.roleRef.name == 'system:openshift:scc:privileged' &&
      {{ include "gpugate.control.ownedBy" $name }}
    message: gpugate's writer may make only its own SCC binding
  - expression: {{ printf "object == null || object.?subjects.orValue([]).all(s, s.kind == 'ServiceAccount' && s.?namespace.orValue('') == request.namespace && s.name in %s)" (include "gpugate.control.sccAccounts" .) | quote }}
    message: gpugate's writer may bind only gpugate's accounts, each in its own namespace
{{- end }}

{{- define "gpugate.control.limits.quotas" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [resourcequotas], operations: [CREATE, UPDATE, DELETE]}
validations:
  {{- include "gpugate.control.onlyOurs" . | nindent 2 }}
  - expression: >-
      object == null || object.metadata.name == 'gpugate' &&
      {{ include "gpugate.control.ownedBy" (print (include "gpugate.control.name" .) "-quotas") }} &&
      (oldObject == null ? {{ include "gpugate.control.plainMetadata" . }}
      : {{ include "gpugate.control.sameMetadata" (list "labels" "annotations" "finalizers") }})
    message: gpugate's writer may write only its own quota, named gpugate
  {{- /* A limit of no pods would stop a whole namespace. */}}
  - expression: >-
      object == null || !has(object.spec.scopes) && !has(object.spec.scopeSelector) &&
      dyn(object.spec).?hard.orValue({}).all(k, k.endsWith('.deviceclass.resource.k8s.io/devices') ||
      k.startsWith('requests.') && k.contains('/') && !k.contains('kubernetes.io/') && !k.contains('.k8s.io/'))
    message: gpugate's writer may limit only devices
{{- end }}

{{- define "gpugate.control.limits.reports" -}}
matchConstraints:
  resourceRules:
    {{- range $group, $resource := dict "wgpolicyk8s.io" "policyreports" "openreports.io" "reports" }}
    - {apiGroups: [{{ $group }}], apiVersions: ["*"], resources: [{{ $resource }}], operations: [CREATE, UPDATE, DELETE]}
    {{- end }}
validations:
  {{- include "gpugate.control.onlyOurs" . | nindent 2 }}
  - expression: object == null || object.metadata.name == 'gpugate'
    message: gpugate's writer may write only the report named gpugate
{{- end }}

{{- range include "gpugate.control.duties" . | fromJsonArray }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "gpugate.control.metadata" (list $ (print "-" .)) | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConditions:
    - name: the-writer
      expression: request.userInfo.username == 'system:serviceaccount:{{ $.Release.Namespace }}:{{ include "gpugate.control.name" $ }}'
  {{- include (print "gpugate.control.limits." .) $ | nindent 2 }}
{{- end }}
