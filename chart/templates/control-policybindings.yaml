{{- range include "gpugate.control.duties" . | fromJsonArray }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "gpugate.control.metadata" (list $ (print "-" .)) | nindent 2 }}
spec:
  policyName: {{ include "gpugate.control.name" $ }}-{{ . }}
  validationActions: [Deny]
{{- end }}
