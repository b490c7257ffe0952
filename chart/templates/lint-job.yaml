{{- /*
Fails the release, before anything changes, if the new image cannot load the new policy, or finds
that the chart has misread it. The preflight also fails it if the policy would refuse what runs.
*/ -}}
{{- $preflight := include "gpugate.unlessFalse" .Values.preflight | eq "true" -}}
{{- $labels := set (include "gpugate.labels" (list . .Values.podLabels) | fromYaml) "app.kubernetes.io/component" "lint" -}}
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
      {{- /* The quota that a system class needs is made after this Job. */}}
      {{- if and .Values.priorityClassName (not (hasPrefix "system-" .Values.priorityClassName)) }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      {{- end }}
      {{- if $preflight }}
      serviceAccountName: {{ include "gpugate.fullname" . }}-preflight
      {{- end }}
      automountServiceAccountToken: {{ $preflight }}
      restartPolicy: Never
      containers:
        - name: lint
          {{- include "gpugate.container" . | nindent 10 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          args:
            - {{ ternary "preflight" "lint" $preflight }}
            {{- include "gpugate.policyArguments" . | trim | nindent 12 }}
            - --registration
            - /etc/gpugate/policy/registration.json
          volumeMounts:
            {{- include "gpugate.policyMounts" (list . "-lint") | nindent 12 }}
      volumes:
        {{- include "gpugate.policyVolumes" (list . "-lint") | nindent 8 }}
