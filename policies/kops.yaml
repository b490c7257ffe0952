# kOps 1.22 or later with containerd.nvidiaGPU.enabled. Nobody is granted privilege.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  system: [kube-system, kube-node-lease, gpu-operator, nvidia-gpu-operator]

# Manifests written for the Accelerators feature gate ask for a resource that no node offers.
renameResources:
  alpha.kubernetes.io/nvidia-gpu: nvidia.com/gpu

exempt:
  namespaces: ["@system"]

profiles:
  # Every GPU pod, in any namespace.
  - name: gpu
    add:
      env:
        - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video,graphics"}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

  # The NVIDIA runtime is not the nodes' default.
  - name: nvidia-runtime
    add:
      runtimeClassName: nvidia

# A CUDA image sees every GPU on its node unless its container is told otherwise.
hideUnrequestedGPUs: true

rules:
  privileged: enforce
  baseline: enforce
  priorityClass: enforce
  gpuBypass: enforce
  gpuEnvFrom: enforce
