# OpenShift. The account must exist in each trusted namespace and hold the privileged SCC.
# `combine` lets presets share a name. An entry of your own replaces the one of its name.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  system: [kube-system, kube-node-lease, gpu-operator, nvidia-gpu-operator]
  platform: [openshift, "openshift-*"]
  # Whoever may create pods in these namespaces can be root on a node.
  trusted: [nvidia]

sccAdmission: true

exempt:
  namespaces: ["@system", "@platform"]
  # Builds run as privileged pods in tenants' namespaces.
  users: ["system:serviceaccount:openshift-infra:build-controller"]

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

  # SCC admission rejects `privileged: true` before a webhook sees it, so pods ask by label.
  - name: privileged
    match:
      namespaces: ["@trusted"]
      labels: {gpugate.io/privileged: "true"}
    add:
      privileged: true
      runAsImageUser: true
      env:
        - {name: NVIDIA_VISIBLE_DEVICES, value: all}
        - {name: NVIDIA_REQUIRE_CUDA, value: "cuda>=9.0"}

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
    allow: [privileged, gpuBypass] # gpuBypass covers NVIDIA_VISIBLE_DEVICES=all
