# GPUs through Dynamic Resource Allocation. Lay it over another preset.
apiVersion: gpugate.io/v1
kind: Policy

profiles:
  # A pod does not say what its claims are for, so every pod with one gets the toleration.
  - name: dra
    match:
      containers: claiming
    add:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
