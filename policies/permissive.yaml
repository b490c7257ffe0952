# For a cluster with one team. Lay it over another preset. Privileged pods are still refused, but
# whoever may create pods can be root on a node by other means, and can use any GPU there.
apiVersion: gpugate.io/v1
kind: Policy

hideUnrequestedGPUs: false

rules:
  baseline: warn
  priorityClass: warn
  gpuBypass: ignore
  gpuEnvFrom: ignore
