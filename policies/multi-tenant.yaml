# For clusters whose GPU nodes are scarce. Lay it over a platform's preset, which keeps tenants apart:
#   --policy gke --policy multi-tenant
apiVersion: gpugate.io/v1
kind: Policy

rules:
  gpuToleration: warn
