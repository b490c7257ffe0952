apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpugate.metadata" (list . "-lint") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  {{- include "gpugate.policyFiles" . | nindent 2 }}
  registration.json: {{ include "gpugate.registration" . | quote }}
