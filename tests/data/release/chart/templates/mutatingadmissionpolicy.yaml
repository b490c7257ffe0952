{{- /*
OpenShift's SCC admission rejects a privileged pod under `default` before any webhook is called.
A MutatingAdmissionPolicy runs earlier still, so it can give the account that the webhook would.
*/ -}}
{{- $apiVersion := "" }}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" }}
  {{- if $.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}{{ $apiVersion = . }}{{ end }}
{{- end }}
{{- $wanted := and (has "openshift" .Values.policy.presets) (ne $apiVersion "") }}
{{- $apiVersion = default "admissionregistration.k8s.io/v1" $apiVersion }}

{{- /*
Each namespace's first account, and the profiles through which the webhook gives it. An account
that it gives only by label, node or resource is left to the webhook.
*/}}
{{- $policy := include "gpugate.policy" . | fromJson }}
{{- $byNamespace := dict }}
{{- range $account := include "gpugate.accounts" . | fromJsonArray }}
  {{- $plain := list }}
  {{- $selective := false }}
  {{- range $policy.profiles }}
    {{- if and (eq .account $account.name) (regexMatch (include "gpugate.globsAsRegex" .match.namespaces) $account.namespace) }}
      {{- if or .match.labels .match.nodeLabels .match.resources }}
        {{- $selective = true }}
      {{- else }}
        {{- $plain = append $plain .name }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if and (or $plain (not $selective)) (not (hasKey $byNamespace $account.namespace)) }}
    {{- $_ := set $byNamespace $account.namespace (dict "name" $account.name "profiles" $plain) }}
  {{- end }}
{{- end }}

{{- if and $byNamespace (include "gpugate.switch" (list .Values.mutatingAdmissionPolicy.enabled $wanted)) }}
{{- $names := dict }}
{{- $profiles := dict }}
{{- range $namespace, $account := $byNamespace }}
  {{- $_ := set $names $namespace $account.name }}
  {{- with $account.profiles }}{{ $_ := set $profiles $namespace . }}{{ end }}
{{- end }}
{{- $conditions := dict
    "namespace-has-an-account" (printf "request.namespace in %s" (keys $names | sortAlpha | toJson))
    "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" .)
    "default-account" "!has(object.spec.serviceAccountName) || object.spec.serviceAccountName in ['', 'default']"
    "not-a-mirror-pod" (print "!" (include "gpugate.cel.hasAnnotation" "kubernetes.io/config.mirror"))
    "requests-a-gpu" (include "gpugate.cel.requests" (list $policy.gpuResources "quantity(string(AMOUNT)).isGreaterThan(quantity('0'))")) }}
{{- with $policy.exempt.users }}
  {{- $_ := set $conditions "not-an-exempt-user" (print "!request.userInfo.username." (include "gpugate.cel.matches" .)) }}
{{- end }}
{{- with $policy.exempt.groups }}
  {{- $_ := set $conditions "not-an-exempt-group" (printf "!has(request.userInfo.groups) || !request.userInfo.groups.exists(g, g.%s)" (include "gpugate.cel.matches" .)) }}
{{- end }}
{{- with $profiles }}
  {{- $declines := `s.trim().matches('^[A-Za-z0-9_.*-]+$') && p.matches('^' + s.trim().replace('.', '[.]').replace('*', '.*') + '$')` }}
  {{- $_ := set $conditions "not-declined" (printf
      "!%s || !(request.namespace in %s) || %s[request.namespace].exists(p, !object.metadata.annotations['gpugate.io/skip-profiles'].split(',').exists(s, %s))"
      (include "gpugate.cel.hasAnnotation" "gpugate.io/skip-profiles") (keys . | sortAlpha | toJson) (toJson .) $declines) }}
{{- end }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ include "gpugate.fullname" . }}
  labels:
    {{- include "gpugate.labels" (list .) | nindent 4 }}
spec:
  failurePolicy: {{ .Values.webhook.failurePolicy }}
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      {{- include "gpugate.namespaceSelector" . | nindent 6 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    {{- range $name, $expression := $conditions }}
    {{- with $expression }}
    - {{ dict "name" $name "expression" . | toYaml | indent 6 | trim }}
    {{- end }}
    {{- end }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "add", path: "/spec/serviceAccountName", value: {{ toJson $names }}[request.namespace]}]
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ include "gpugate.fullname" . }}
  labels:
    {{- include "gpugate.labels" (list .) | nindent 4 }}
spec:
  policyName: {{ include "gpugate.fullname" . }}
{{- end }}
