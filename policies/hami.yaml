# HAMi's shared GPUs. Lay it over another preset.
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
  CUDA_DEVICE_MEMORY_SHARED_CACHE: []
  GPU_CORE_UTILIZATION_POLICY: [force, FORCE, default]

# The device plugin takes the GPU and its share from these. If HAMi runs in another namespace, name
# its scheduler and its plugin under the same keys.
gpuAnnotations:
  "hami.io/vgpu-devices-*": &hami ["system:serviceaccount:kube-system:*hami*"]
  hami.io/vgpu-mig-allocations: *hami
  hami.io/vgpu-node: *hami
  "hami.io/bind-*": *hami
