# Volcano's vGPUs. Lay it over another preset, before multi-tenant.
apiVersion: gpugate.io/v1
kind: Policy

gpuResources: [volcano.sh/vgpu-number]

# A pod's own value switches off the limits that the device plugin sets.
gpuVariables:
  "CUDA_DISABLE_CONTROL*": [] # with any value; the star keeps this entry apart from hami's
  "CUDA_DEVICE_MEMORY_LIMIT*": []
  "CUDA_DEVICE_SM_LIMIT*": []
  CUDA_OVERSUBSCRIBE: []
