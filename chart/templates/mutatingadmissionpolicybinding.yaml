{{- with include "gpugate.accountPolicyAPI" . }}
apiVersion: {{ . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ include "gpugate.fullname" $ }}
  labels:
    {{- include "gpugate.labels" (list $) | nindent 4 }}
spec:
  policyName: {{ include "gpugate.fullname" $ }}
{{- end }}
