apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gpugate.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    {{- /* On the host network a node has room for one replica, and there may be no spare node. */}}
    rollingUpdate: {maxUnavailable: {{ if and .Values.hostNetwork (gt (int .Values.replicaCount) 1) }}1{{ else }}0{{ end }}, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "gpugate.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gpugate.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- $annotations := include "gpugate.podAnnotations" . | fromYaml }}
      {{- /* restricted-v2 refuses the host network. */}}
      {{- if .Values.hostNetwork }}{{ $annotations = deepCopy (default dict .Values.podAnnotations) }}{{ end }}
      {{- /* The policy and the certificate need no checksum: the server reloads them. */}}
      {{- with .Values.tls.clientCA }}{{ $_ := set $annotations "checksum/client-ca" (sha256sum .) }}{{ end }}
      annotations:
        {{- toYaml $annotations | nindent 8 }}
    spec:
      {{- include "gpugate.podSpec" . | nindent 6 }}
      {{- with include "gpugate.priorityClass" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: {{ not (empty .Values.watchNamespaces) }}
      serviceAccountName: {{ include "gpugate.fullname" . }}
      {{- if .Values.hostNetwork }}
      {{- if has 10250 (list (int .Values.server.port) (int .Values.metrics.port)) }}
        {{- fail "hostNetwork: port 10250 is the kubelet's; set server.port to one that is free on your nodes" }}
      {{- end }}
      {{- if eq .Release.Namespace "default" }}
        {{- fail "hostNetwork: gpugate judges the pods in `default`, even its own; install it in another namespace" }}
      {{- end }}
      hostNetwork: true
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.server.shutdownDelaySeconds 20 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "gpugate.selectorLabels" . | nindent 14 }}
        {{- end }}
      containers:
        - name: gpugate
          {{- include "gpugate.container" . | nindent 10 }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          args:
            - serve
            {{- include "gpugate.policyArguments" . | trim | nindent 12 }}
            - --listen
            - ":{{ .Values.server.port }}"
            - --metrics-listen
            - ":{{ .Values.metrics.port }}"
            - --tls-cert
            - /etc/gpugate/tls/tls.crt
            - --tls-key
            - /etc/gpugate/tls/tls.key
            - --shutdown-delay
            - {{ quote .Values.server.shutdownDelaySeconds }}
            {{- /* In an upgrade, a replica of the version before may have mutated a pod. */}}
            - --settle
            - "300"
            - --log-level
            - {{ .Values.server.logLevel }}
            {{- with .Values.server.threads }}
            - --threads
            - {{ quote . }}
            {{- end }}
            {{- if .Values.tls.clientCA }}
            - --client-ca
            - /etc/gpugate/client-ca/ca.crt
            {{- end }}
            {{- if .Values.watchNamespaces }}
            - --watch-namespaces
            {{- end }}
            {{- if .Values.webhook.mutateWorkloads }}
            - --mutate-workloads
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ kindIs "float64" . | ternary (int64 .) . | quote }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ .Values.server.port }}}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 3
            timeoutSeconds: 3
          # On the other port, so that a flood of reviews is never answered with a restart.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            {{- include "gpugate.policyMounts" (list . "-policy") | nindent 12 }}
            - {name: tls, mountPath: /etc/gpugate/tls, readOnly: true}
            {{- if .Values.tls.clientCA }}
            - {name: client-ca, mountPath: /etc/gpugate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- include "gpugate.policyVolumes" (list . "-policy") | nindent 8 }}
        - name: tls
          secret:
            secretName: {{ include "gpugate.tlsSecretName" . | quote }}
            {{- if eq .Values.tls.mode "auto" }}
            # The kubelet then waits for the writer to make these, and mounts no other key.
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
            {{- end }}
        {{- if .Values.tls.clientCA }}
        - name: client-ca
          configMap: {name: {{ include "gpugate.fullname" . }}-client-ca}
        {{- end }}
