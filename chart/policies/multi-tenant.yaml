# For clusters whose tenants do not trust each other. Lay it over another preset:
#   --policy gke --policy multi-tenant
apiVersion: gpugate.io/v1
kind: Policy

# A CUDA image sees every GPU on its node unless its container is told otherwise.
hideUnrequestedGPUs: true

rules:
  baseline: enforce
  gpuBypass: enforce
  gpuEnvFrom: enforce # the remedy is a `prefix` on the envFrom entry
  gpuToleration: warn
