# Any cluster. No tenant gets the node, another tenant's GPU or another tenant's place.
# `combine` lets presets share a name. An entry of your own replaces the one of its name.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  system: [kube-system, kube-node-lease, gpu-operator, nvidia-gpu-operator]
  # Whoever may create pods in these namespaces can be root on a node.
  trusted: [nvidia]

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

  - name: gpu-account
    combine: yield
    match:
      namespaces: ["@trusted"]
    add:
      serviceAccountName: nvidia-deviceplugin

  # JetPack 4's devices and libraries. No label marks a Jetson, so this is for every arm64 GPU pod
  # that does not select a server. With a later JetPack, use the jetson preset.
  - name: tegra
    combine: yield
    match:
      namespaces: ["@trusted"]
      nodeLabels: {kubernetes.io/arch: arm64}
      unlessNodeLabels:
        - gpugate.io/nvidia-runtime # a Jetson whose runtime brings the devices and libraries
        - nvidia.com/gpu.product
        - cloud.google.com/gke-accelerator
        - cloud.google.com/gke-nodepool
        - eks.amazonaws.com/instance-gpu-name
        - eks.amazonaws.com/nodegroup
        - karpenter.sh/nodepool
        - karpenter.k8s.aws/instance-gpu-name
        - karpenter.azure.com/sku-gpu-name
        - kubernetes.azure.com/accelerator
        - kubernetes.azure.com/agentpool
        - kops.k8s.io/gpu
        - kops.k8s.io/instancegroup
    add:
      privileged: true # the device cgroup refuses these devices to any other container
      runAsImageUser: true
      env:
        - {name: LD_LIBRARY_PATH, value: "/usr/lib/aarch64-linux-gnu/tegra:/usr/local/cuda/lib64"}
      hostMounts:
        - {path: /dev/nvhost-ctrl, type: CharDevice}
        - {path: /dev/nvhost-ctrl-gpu, type: CharDevice}
        - {path: /dev/nvhost-prof-gpu, type: CharDevice}
        - {path: /dev/nvmap, type: CharDevice}
        - {path: /dev/nvhost-gpu, type: CharDevice}
        - {path: /dev/nvhost-as-gpu, type: CharDevice}
        - {path: /usr/lib/aarch64-linux-gnu/tegra, type: Directory, readOnly: true}
        - {path: /usr/local/cuda/lib64, type: Directory, readOnly: true}

# A CUDA image sees every GPU on its node unless its container is told otherwise.
hideUnrequestedGPUs: true

rules:
  privileged: enforce
  baseline: enforce
  priorityClass: enforce
  gpuBypass: enforce
  gpuEnvFrom: enforce

grants:
  - name: gpu-workloads
    combine: join
    namespaces: ["@trusted"]
    serviceAccounts: [nvidia-deviceplugin]
    allow: [privileged, hostPath, gpuBypass]
    variables: [NVIDIA_VISIBLE_DEVICES] # a privileged container has every GPU anyway
    hostPaths:
      - {path: /dev/nvhost-ctrl}
      - {path: /dev/nvhost-ctrl-gpu}
      - {path: /dev/nvhost-prof-gpu}
      - {path: /dev/nvmap}
      - {path: /dev/nvhost-gpu}
      - {path: /dev/nvhost-as-gpu}
      - {path: /usr/lib/aarch64-linux-gnu/tegra, readOnly: true}
      - {path: /usr/local/cuda/lib64, readOnly: true}
