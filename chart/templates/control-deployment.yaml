{{- $jobs := include "gpugate.controlJobs" . | fromJsonArray }}
{{- if $jobs }}
{{- $values := .Values.AsMap -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gpugate.control.metadata" (list . "") | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  # Admission does not need it, and two at once do no harm, so there is no leader election.
  replicas: 1
  selector:
    matchLabels:
      {{- include "gpugate.control.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gpugate.control.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        {{- include "gpugate.podAnnotations" . | nindent 8 }}
    spec:
      {{- include "gpugate.podSpec" . | nindent 6 }}
      {{- with include "gpugate.priorityClass" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      serviceAccountName: {{ include "gpugate.control.name" . }}
      automountServiceAccountToken: true
      containers:
        - name: control
          {{- include "gpugate.container" . | nindent 10 }}
          resources:
            {{- (.Values.control).resources | default .Values.resources | toYaml | nindent 12 }}
          args:
            - control
            {{- include "gpugate.policyArguments" . | trim | nindent 12 }}
            {{- range $jobs }}
            - --{{ . }}
            {{- end }}
            - --registration
            - /etc/gpugate/policy/registration.json
            - --name={{ include "gpugate.fullname" . }}
            - --namespace={{ .Release.Namespace }}
            {{- range include "gpugate.control.sccAccounts" . | fromJsonArray }}
            - {{ print "--scc-account=" . | quote }}
            {{- end }}
            {{- with dig "tls" "auto" "validityDays" 0 $values }}
            - --days={{ int . }}
            {{- end }}
            {{- with dig "tls" "auto" "overlapSeconds" 0 $values }}
            - --overlap={{ int . }}
            {{- end }}
            {{- with dig "control" "reportIntervalSeconds" 0 $values }}
            - --interval={{ int . }}
            {{- end }}
            - --metrics-listen=:{{ .Values.metrics.port }}
            - --log-level={{ .Values.server.logLevel }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            {{- include "gpugate.policyMounts" (list . "-policy") | trim | nindent 12 }}
      volumes:
        {{- include "gpugate.policyVolumes" (list . "-policy") | trim | nindent 8 }}
{{- end }}
