{{- /* RBAC cannot limit `create` by name. control-policies.yaml does. */ -}}

{{- define "gpugate.control.rights.certificates" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "gpugate.fullname" . }}]
  verbs: [get, list, watch, update]
{{- end }}

{{- define "gpugate.control.rights.accounts" -}}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch, create]}
{{- end }}

{{- /* A role owns what the writer makes under it, which then goes when the role does. */ -}}
{{- define "gpugate.control.ownRole" -}}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [get], resourceNames: [{{ include "gpugate.control.name" (first .) }}-{{ last . }}]}
{{- end }}

{{- define "gpugate.control.rights.scc" -}}
{{- $name := print (include "gpugate.control.name" .) "-scc" -}}
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list, watch, delete], resourceNames: [{{ $name }}]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [create]}
{{ include "gpugate.control.ownRole" (list . "scc") }}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind], resourceNames: ["system:openshift:scc:privileged"]}
{{- end }}

{{- define "gpugate.control.rights.quotas" -}}
{{ include "gpugate.control.ownRole" (list . "quotas") }}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch, update, delete], resourceNames: [gpugate]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [create]}
{{- end }}

{{- define "gpugate.control.rights.reports" -}}
{{ include "gpugate.control.ownRole" (list . "reports") }}
- {apiGroups: [""], resources: [namespaces, pods], verbs: [list]}
- {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
{{- range $group, $resource := dict "wgpolicyk8s.io" "policyreports" "openreports.io" "reports" }}
- {apiGroups: [{{ $group }}], resources: [{{ $resource }}], verbs: [list, update, delete], resourceNames: [gpugate]}
- {apiGroups: [{{ $group }}], resources: [{{ $resource }}], verbs: [create]}
{{- end }}
{{- end }}

{{- range include "gpugate.control.duties" . | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "gpugate.control.metadata" (list $ (print "-" .)) | nindent 2 }}
rules:
  {{- include (print "gpugate.control.rights." .) $ | nindent 2 }}
{{- end }}
