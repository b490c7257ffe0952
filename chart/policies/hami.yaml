# HAMi's shared GPUs. Lay it over another preset, before multi-tenant.
apiVersion: gpugate.io/v1
kind: Policy

# For one of these alone, HAMi's webhook adds nvidia.com/gpu.
gpuShareResources: [nvidia.com/gpumem, nvidia.com/gpumem-percentage, nvidia.com/gpucores]

gpuVariables:
  # HAMi can put this on containers without a GPU. On a Jetson it would give them the GPU.
  NVIDIA_VISIBLE_DEVICES: [none]
  # A pod's own value switches off the limits that the device plugin sets.
  CUDA_DISABLE_CONTROL: ["false", "False", "FALSE", "f", "F", "0"]
  "CUDA_DEVICE_MEMORY_LIMIT*": []
  "CUDA_DEVICE_SM_LIMIT*": []
  CUDA_OVERSUBSCRIBE: []
