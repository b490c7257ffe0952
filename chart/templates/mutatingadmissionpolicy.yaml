{{- /*
OpenShift's SCC admission rejects a privileged pod under `default` before any webhook is called.
This runs earlier still, and proposes an account. It writes that into the pod's record, so the
webhook takes it off again and decides for itself.
*/ -}}

{{- /* CEL: whether the pod's namespace is in a list. Takes (list NAMESPACES SETS). */ -}}
{{- define "gpugate.cel.within" -}}
{{- $names := list -}}
{{- $tests := list -}}
{{- range first . -}}
  {{- if hasPrefix "@" . -}}
    {{- $all := list "true" -}}
    {{- range trimPrefix "@" . | get (last $) | include "gpugate.requirements" | fromJsonArray -}}
      {{- $all = append $all (printf "%snamespaceObject.metadata.labels.exists(k, k == %s%s)"
          (has .operator (list "NotIn" "DoesNotExist") | ternary "!" "") (toString .key | toJson)
          (and .values (print " && namespaceObject.metadata.labels[k] in " (toStrings .values | toJson)) | default "")) -}}
    {{- end -}}
    {{- $tests = append $tests (join " && " $all) -}}
  {{- else }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- prepend $tests (print "request.namespace." (include "gpugate.cel.matches" $names)) | join " || " -}}
{{- end }}

{{- with $apiVersion := include "gpugate.proposalAPI" $ }}
{{- $policy := include "gpugate.policy" $ | fromJson }}
{{- $choices := "" }}
{{- /* Accounts that get the SCC come first. */}}
{{- range $name := without (concat (include "gpugate.sccAccounts" $ | fromJsonArray) (keys $policy.assigned | sortAlpha) | uniq) "default" }}
  {{- with get $policy.assigned $name }}
    {{- $choices = printf "%s%s ? %s : " $choices (include "gpugate.cel.within" (list . $policy.sets)) (toJson $name) }}
  {{- end }}
{{- end }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "gpugate.clusterMetadata" (list $ "") | nindent 2 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      {{- include "gpugate.namespaceSelector" $ | nindent 6 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  {{- include "gpugate.conditions" (dict
      "not-exempt" (include "gpugate.cel.outsideSkippedPatterns" $)
      "not-an-exempt-user" (include "gpugate.cel.notExemptUser" $)
      "default-account" "object.spec.?serviceAccountName.orValue('') in ['', 'default']"
      "not-a-mirror-pod" "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
      "pins-no-other-scc" "object.metadata.?annotations[?'openshift.io/required-scc'].orValue('') in ['', 'privileged']") | nindent 2 }}
  variables:
    - name: account
      expression: {{ print $choices "''" | quote }}
    - name: record
      expression: >-
        object.metadata.?annotations[?'gpugate.io/added'].optMap(lines, lines + '\n').orValue('')
        + '/spec/serviceAccountName ' + variables.account + ' default'
    {{- /* The restricted SCCs allow that one capability. */}}
    - name: needsAnSCC
      expression: >-
        object.spec.?hostNetwork.orValue(false) || object.spec.?hostPID.orValue(false) || object.spec.?hostIPC.orValue(false)
        || object.spec.?volumes.orValue([]).exists(v, has(v.hostPath))
        || (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c,
        c.?securityContext.?privileged.orValue(false)
        || c.?securityContext.?capabilities.?add.orValue([]).exists(name, name != 'NET_BIND_SERVICE'))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.account == '' || !variables.needsAnSCC ? [] : [
          JSONPatch{op: "add", path: "/spec/serviceAccountName", value: variables.account},
          JSONPatch{op: "add", path: "/spec/serviceAccount", value: variables.account},
          has(object.metadata.annotations)
          ? JSONPatch{op: "add", path: "/metadata/annotations/gpugate.io~1added", value: variables.record}
          : JSONPatch{op: "add", path: "/metadata/annotations", value: {"gpugate.io/added": variables.record}}]
{{- end }}
