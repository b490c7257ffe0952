# docs/chart.md describes every value.

image:
  # Required. No image is published: build the Dockerfile and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

policy:
  # Merged in order: default, openshift, gke, kops or jetson; then any of dra, kai, hami and
  # volcano; then multi-tenant, permissive or trial if wanted.
  presets: [default]
  # Laid over the presets: a map, or a file through --set-file policy.custom=site.yaml.
  custom: null
  # Laid over those in name order, such as one for each team: NAME.yaml: a map, or a file's text.
  files: {}

# Stops an install or upgrade whose policy would refuse a DaemonSet, Deployment or StatefulSet that
# runs now, and prints the grants that it needs.
preflight: true

# Only admins may create a namespace that is exempt, or that a preset names. From Kubernetes 1.30.
reserveNamespaces: true

# Lets the server read namespaces, and nothing else. A policy with a selector needs it.
watchNamespaces: false

# The writer: a Deployment with an account of its own, and rights for just the jobs that are on.
control:
  # Makes the accounts that profiles assign, in each namespace as it appears.
  accounts: false
  # Keeps each namespace's gpuQuota as a ResourceQuota. Without it, gpuQuota limits no total.
  quotas: false
  # Writes the audit of running pods as PolicyReports, and serves its totals as metrics.
  reports: false
  reportIntervalSeconds: 300
  resources:
    requests:
      cpu: 10m
      memory: 16Mi
    limits:
      memory: 256Mi

# Service accounts to create, each as {namespace, name}. On OpenShift they get the privileged SCC.
# null: those that the policy's profiles assign, with the SCC only for the presets' own. []: none.
accounts: null

webhook:
  # Fail, or Ignore for a pilot: then an outage admits every pod unchecked.
  failurePolicy: Fail
  # Which pods an outage refuses: all, which auto also means, or gpu-and-privileged.
  failClosedFor: auto
  # Limits gpugate to some namespaces. Use only labels that tenants cannot change.
  namespaceSelector: {}
  timeoutSeconds: 5
  # For the kinds in the policy's `workloads`, each as {apiGroup, resources: [PLURAL]}.
  extraWorkloads: []
  # Puts the account and tolerations into workloads' templates, for Kueue and older OpenShift.
  mutateWorkloads: false
  # For both webhook configurations.
  annotations: {}

tls:
  # helm, auto, cert-manager, openshift or existing. Under Argo CD, use any but helm.
  mode: helm
  helm:
    # Raise this to replace the certificate and its authority.
    generation: 1
    validityDays: 3650
  auto:
    validityDays: 365
    # How long each step of a renewal waits, for kubelets and API servers to catch up.
    overlapSeconds: 900
  certManager:
    # Default: an authority of the release's own. Another issuer must fill in ca.crt.
    issuerRef: {}
    duration: 2160h
  existing:
    # A Secret with tls.crt and tls.key, valid for <service>.<namespace>.svc.
    secretName: ""
    # PEM. Default: the Secret's ca.crt, where Helm can read the cluster.
    caBundle: ""
  # PEM. If set, the API server must present a client certificate from this authority.
  clientCA: ""

openshift:
  # Binds `accounts` to the privileged SCC, and pins gpugate's pods to restricted-v2.
  # auto: with the openshift preset, or where the cluster has SCCs.
  enabled: auto

mutatingAdmissionPolicy:
  # Proposes an account for a pod that needs privilege, before SCC admission can reject it.
  # auto: on OpenShift, where the cluster has that API.
  enabled: auto

server:
  # Private GKE clusters let the control plane reach pods only on 443 and 10250.
  port: 10250
  logLevel: info
  # 0: by the CPU limit, and at most 4.
  threads: 0
  # How long a stopping replica keeps answering, while the API server learns that it has gone.
  shutdownDelaySeconds: 10

metrics:
  port: 8080
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach each port. Empty: any.
  webhookFrom: []
  metricsFrom: []

# More arguments for `gpugate serve`, and variables for its container.
extraArgs: []
extraEnv: []
# For an API server that cannot reach pods. server.port and metrics.port must be free on the nodes.
hostNetwork: false

replicaCount: 2
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
resources:
  requests:
    cpu: 50m
    memory: 16Mi
  limits:
    memory: 256Mi

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Default: spread over nodes where possible.
topologySpreadConstraints: []
# Default: system-cluster-critical, so that no other pod can push gpugate out.
priorityClassName: ""

# These meet the restricted Pod Security level. They name no UID, because OpenShift assigns one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

commonLabels: {}
podLabels: {}
podAnnotations: {}
fullnameOverride: ""
