# NVIDIA Jetson. Label each node gpugate.io/jetpack=4, 5 or 6; a pod selects that label.
# A Jetson without a device plugin has no GPU resource, so pods need request nothing.
# A pod that selects gpugate.io/nvidia-runtime is left to that runtime, and gets no mount.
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
    combine: replace
    match:
      namespaces: ["@trusted"]
      containers: all
    add:
      serviceAccountName: nvidia-deviceplugin

  # JetPack 4. Beside the default preset, this replaces its profile of the same name.
  - name: tegra
    combine: replace
    match:
      namespaces: ["@trusted"]
      nodeLabels: {gpugate.io/jetpack: "4"}
      unlessNodeLabels: [gpugate.io/nvidia-runtime]
      containers: all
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

  # From JetPack 5 the device list differs by board, and a privileged container has them all.
  - name: jetpack-5
    match:
      namespaces: ["@trusted"]
      nodeLabels: {gpugate.io/jetpack: "5"}
      unlessNodeLabels: [gpugate.io/nvidia-runtime]
      containers: all
    add:
      privileged: true
      runAsImageUser: true
      env:
        - {name: LD_LIBRARY_PATH, value: "/usr/lib/aarch64-linux-gnu/tegra:/usr/local/cuda/lib64"}
      hostMounts:
        - {path: /usr/lib/aarch64-linux-gnu/tegra, type: Directory, readOnly: true}

  - name: jetpack-6
    match:
      namespaces: ["@trusted"]
      nodeLabels: {gpugate.io/jetpack: "6"}
      unlessNodeLabels: [gpugate.io/nvidia-runtime]
      containers: all
    add:
      privileged: true
      runAsImageUser: true
      env:
        - {name: LD_LIBRARY_PATH, value: "/usr/lib/aarch64-linux-gnu/nvidia:/usr/local/cuda/lib64"}
      hostMounts:
        - {path: /usr/lib/aarch64-linux-gnu/nvidia, type: Directory, readOnly: true}

  # The NVIDIA runtime brings the devices and libraries to a container that is not hidden.
  - name: jetson-all-devices
    match:
      namespaces: ["@trusted"]
      nodeLabels: {gpugate.io/nvidia-runtime: "*"}
      containers: all
    add:
      env:
        - {name: NVIDIA_VISIBLE_DEVICES, value: all}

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
    # A privileged container has every path and every GPU anyway.
    allow: [privileged, hostPath, gpuBypass]
    variables: [NVIDIA_VISIBLE_DEVICES]
