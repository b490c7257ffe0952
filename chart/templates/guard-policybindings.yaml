{{- range include "gpugate.guards" . | fromJsonArray }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "gpugate.clusterMetadata" (list $ (print "-" .)) | nindent 2 }}
spec:
  policyName: {{ include "gpugate.fullname" $ }}-{{ . }}
  validationActions: [Deny]
{{- end }}
