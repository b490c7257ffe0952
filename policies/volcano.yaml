# Volcano's vGPUs. Lay it over another preset.
apiVersion: gpugate.io/v1
kind: Policy

gpuResources: [volcano.sh/vgpu-number]

# A pod's own value switches off the limits that the device plugin sets.
gpuVariables:
  "CUDA_DISABLE_CONTROL*": [] # with any value; the star keeps this entry apart from hami's
  "CUDA_DEVICE_MEMORY_LIMIT*": []
  "CUDA_DEVICE_SM_LIMIT*": []
  CUDA_OVERSUBSCRIBE: []
  CUDA_DEVICE_MEMORY_SHARED_CACHE: []
  GPU_CORE_UTILIZATION_POLICY: [force, FORCE, default]

# The device plugin takes the GPU and its share from these.
gpuAnnotations:
  volcano.sh/devices-to-allocate: &volcano
    - "system:serviceaccount:volcano-system:*"
    - "system:serviceaccount:kube-system:*volcano*"
  volcano.sh/vgpu-node: *volcano
  volcano.sh/vgpu-time: *volcano
  volcano.sh/vgpu-ids-new: *volcano
  volcano.sh/bind-phase: *volcano
