{{- /*
OpenShift's SCC admission rejects a privileged pod under `default` before any webhook is called.
A MutatingAdmissionPolicy runs earlier still, so it can give the account that the webhook would.
*/ -}}
{{- $apiVersion := include "gpugate.accountPolicyAPI" . }}
{{- if $apiVersion }}
{{- $policy := include "gpugate.policy" . | fromJson }}
{{- $names := dict }}
{{- $profiles := dict }}
{{- range include "gpugate.earlyAccounts" . | fromJsonArray }}
  {{- $_ := set $names .namespace .name }}
  {{- $_ := set $profiles .namespace .profiles }}
{{- end }}
{{- $declines := `s.trim().matches('^[A-Za-z0-9_.*-]+$') && p.matches('^' + s.trim().replace('.', '[.]').replace('*', '.*') + '$')` }}
{{- $conditions := dict
    "namespace-has-an-account" (printf "request.namespace in %s" (keys $names | sortAlpha | toJson))
    "default-account" "!has(object.spec.serviceAccountName) || object.spec.serviceAccountName in ['', 'default']"
    "not-a-mirror-pod" (print "!" (include "gpugate.cel.hasAnnotation" "kubernetes.io/config.mirror"))
    "keeps-its-scc" (printf "!%s || object.metadata.annotations['openshift.io/required-scc'].matches('^(privileged|restricted(-v.*)?)$')"
      (include "gpugate.cel.hasAnnotation" "openshift.io/required-scc"))
    "requests-a-gpu" (include "gpugate.cel.surelyRequestsGPU" .)
    "not-declined" (printf "!%s || size(object.metadata.annotations['gpugate.io/skip-profiles']) <= 256 && %s[request.namespace].exists(p, !object.metadata.annotations['gpugate.io/skip-profiles'].split(',').exists(s, %s))"
      (include "gpugate.cel.hasAnnotation" "gpugate.io/skip-profiles") (toJson $profiles) $declines) }}
{{- with $policy.exempt.users }}
  {{- $_ := set $conditions "not-an-exempt-user" (print "!request.userInfo.username." (include "gpugate.cel.matches" .)) }}
{{- end }}
{{- with $policy.exempt.groups }}
  {{- $_ := set $conditions "not-an-exempt-group" (printf "!has(request.userInfo.groups) || !request.userInfo.groups.exists(g, g.%s)" (include "gpugate.cel.matches" .)) }}
{{- end }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "gpugate.clusterMetadata" (list . "") | nindent 2 }}
spec:
  failurePolicy: {{ .Values.webhook.failurePolicy }}
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      {{- include "gpugate.namespaceSelector" . | nindent 6 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  matchConditions:
    {{- include "gpugate.conditions" $conditions | nindent 4 }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "add", path: "/spec/serviceAccountName", value: {{ toJson $names }}[request.namespace]}]
    {{- $addsSecrets := false }}
    {{- range $policy.profiles }}{{ $addsSecrets = or $addsSecrets .addsSecrets }}{{ end }}
    {{- if not $addsSecrets }}
    # If the list is left empty, the API server fills in the new account's pull secret.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          has(object.spec.imagePullSecrets) && size(object.spec.imagePullSecrets) == 1
          && object.spec.imagePullSecrets[0].?name.orValue("").startsWith("default-dockercfg-")
          ? [JSONPatch{op: "remove", path: "/spec/imagePullSecrets"}] : []
    {{- end }}
{{- end }}
