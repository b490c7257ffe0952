{{- /*
The accounts that profiles assign, and their namespaces. Tenants' workloads live in and under
these, so neither Helm nor Argo CD may delete them. Only the SCC binding goes with the release.
*/ -}}

{{- /* "true" if an object is absent or came from this release. Takes (list $ KIND NAMESPACE NAME). */ -}}
{{- define "gpugate.absentOrOurs" -}}
{{- $ := first . -}}
{{- $found := lookup "v1" (index . 1) (index . 2) (index . 3) -}}
{{- $annotations := dig "metadata" "annotations" dict $found -}}
{{- if or (not $found) (and
    (eq (get $annotations "meta.helm.sh/release-name") $.Release.Name)
    (eq (get $annotations "meta.helm.sh/release-namespace") $.Release.Namespace)) }}true{{ end -}}
{{- end }}

{{- define "gpugate.keptMetadata" -}}
labels:
  {{- include "gpugate.labels" (list .) | nindent 2 }}
annotations:
  helm.sh/resource-policy: keep
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{- $byNamespace := dict }}
{{- range include "gpugate.accounts" . | fromJsonArray }}
  {{- $_ := set $byNamespace .namespace (append (get $byNamespace .namespace | default list) .name) }}
{{- end }}

{{- range $namespace, $names := $byNamespace }}
{{- if eq $namespace "default" }}
{{- else if eq $namespace $.Release.Namespace }}
  {{- fail (printf "gpugate skips its own namespace, so pods in %q would never get their account: install it in another" $namespace) }}
{{- else if include "gpugate.absentOrOurs" (list $ "Namespace" "" $namespace) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  {{- include "gpugate.keptMetadata" $ | nindent 2 }}
{{- end }}

{{- range without $names "default" }}
{{- if include "gpugate.absentOrOurs" (list $ "ServiceAccount" $namespace .) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote . }}
  namespace: {{ quote $namespace }}
  {{- include "gpugate.keptMetadata" $ | nindent 2 }}
{{- end }}
{{- end }}

{{- $privileged := include "gpugate.sccAccounts" (list $ $names) | fromJsonArray }}
{{- if and $privileged (include "gpugate.onOpenShift" $) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "gpugate.fullname" $ }}-scc
  namespace: {{ quote $namespace }}
  labels:
    {{- include "gpugate.labels" (list $) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:privileged
subjects:
  {{- range $privileged }}
  - {kind: ServiceAccount, namespace: {{ quote $namespace }}, name: {{ quote . }}}
  {{- end }}
{{- end }}
{{- end }}
