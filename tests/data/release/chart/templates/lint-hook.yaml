{{- /* Fails the release, before anything changes, if the new image cannot load the new policy. */ -}}
{{- $labels := set (include "gpugate.labels" (list . .Values.podLabels) | fromYaml) "app.kubernetes.io/component" "lint" -}}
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
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "gpugate.metadata" (list . "-lint") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        {{- /* A service mesh's sidecar would keep the Job from finishing. */}}
        {{- set $labels "sidecar.istio.io/inject" "false" | toYaml | nindent 8 }}
      annotations:
        {{- include "gpugate.podAnnotations" . | nindent 8 }}
    spec:
      {{- include "gpugate.podSpec" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: lint
          {{- include "gpugate.container" . | nindent 10 }}
          args:
            - lint
            {{- include "gpugate.policyArguments" . | trim | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/gpugate/policy, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: {{ include "gpugate.fullname" . }}-lint}
