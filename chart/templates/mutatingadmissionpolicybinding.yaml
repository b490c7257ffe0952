{{- with include "gpugate.proposalAPI" . }}
apiVersion: {{ . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "gpugate.clusterMetadata" (list $ "") | nindent 2 }}
spec:
  policyName: {{ include "gpugate.fullname" $ }}
{{- end }}
