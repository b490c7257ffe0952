apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gpugate.metadata" (list . "") | nindent 2 }}
automountServiceAccountToken: false
