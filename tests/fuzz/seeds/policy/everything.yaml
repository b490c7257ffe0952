# Uses every key. The other targets load it too.
apiVersion: gpugate.io/v1
kind: Policy
namespaceSets: {trusted: [nvidia, "@more"], more: [team]}
gpuResources: [google.com/tpu]
renameResources: {alpha.kubernetes.io/nvidia-gpu: nvidia.com/gpu}
hideUnrequestedGPUs: true
maxGPUsPerPod: 2
sccAdmission: true
exempt: {namespaces: [kube-system], users: [admin], groups: ["ops-*"]}
profiles:
  - name: gpu
    add:
      env: [{name: LD_LIBRARY_PATH, value: "$(X):/lib"}, {name: A, value: 1}]
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      nodeSelector: {pool: gpu}
      runtimeClassName: nvidia
      imagePullSecrets: [{name: registry}]
      sharedMemory: 1Gi
  - name: tegra
    match:
      namespaces: ["@trusted"]
      nodeLabels: {kubernetes.io/arch: arm64}
      unlessNodeLabels: [gpugate.io/jetpack]
      resources: [nvidia.com/*]
      images: [nvcr.io/*]
    add:
      serviceAccountName: nvidia-deviceplugin
      privileged: true
      runAsImageUser: true
      hostMounts: [{path: /dev/nvmap, type: CharDevice}]
  - name: data
    match: {namespaces: ["*"], labels: {team: robots}, containers: all}
    add: {serviceAccountName: trainer, hostMounts: [{path: /data, readOnly: true}]}
rules: {baseline: enforce, seccomp: audit, gpuBypass: enforce, gpuEnvFrom: enforce, gpuToleration: enforce}
tenants:
  - {namespaces: [team], rules: {baseline: warn}, maxGPUsPerPod: 1, hideUnrequestedGPUs: false}
grants:
  - name: gpu
    namespaces: ["@trusted"]
    serviceAccounts: [nvidia-deviceplugin]
    allow: [privileged, hostPath]
    hostPaths: [{path: /dev/nv*}]
    images: [nvcr.io/*]
    expires: 2030-01-01
  - name: data
    namespaces: ["*"]
    serviceAccounts: [trainer, default]
    allow: [hostPath, capabilities]
    hostPaths: [{path: /data, readOnly: true}]
    capabilities: [IPC_LOCK]
