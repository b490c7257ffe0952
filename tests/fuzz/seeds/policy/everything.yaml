# Uses every key but `trial`. The other targets load it too.
apiVersion: gpugate.io/v1
kind: Policy
namespaceSets:
  trusted: [nvidia, "@more"]
  more: [team]
  labelled: {matchLabels: {team: robots}, labelsTrusted: true}
  others: {matchExpressions: [{key: team, operator: DoesNotExist}]}
workloads:
  - {apiGroup: example.com, kind: Trainer, templates: [spec.workers.*.template], podSpecs: [spec.a], containers: [spec.b]}
gpuDeviceClasses: [nic.example.com]
gpuShareResources: [nvidia.com/gpumem]
gpuVariables: {LD_PRELOAD: []}
gpuAnnotations: {hami.io/bind-*: [admin]}
gpuMakers: [chips.example]
accountProposals: true
kaiSchedulers: [kai-scheduler]
helpText: Ask.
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
      labels: {queue: a}
      annotations: {a: b}
      schedulerName: batch
      priorityClassName: batch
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
      capabilities: [IPC_LOCK]
      hostMounts: [{path: /dev/nvmap, type: CharDevice}]
  - name: data
    match: {namespaces: ["*"], labels: {team: robots}, containers: all}
    add: {serviceAccountName: trainer, hostMounts: [{path: /data, readOnly: true}]}
  - name: restricted
    match: {namespaces: [training], containers: all}
    add: {restrictedDefaults: true}
rules: {baseline: enforce, seccomp: audit, gpuBypass: enforce, gpuEnvFrom: enforce, gpuToleration: enforce}
tenants:
  - {namespaces: ["@labelled"], gpuPool: {gpugate.io/jetpack: ["4", "6"]}, maxGPURuntime: 1s}
  - {namespaces: ["@others", training], gpuLimits: {"nvidia.com/mig-*": 1}, maxClaimsPerPod: 1}
  - {namespaces: [team], rules: {baseline: warn}, maxGPUsPerPod: 1, hideUnrequestedGPUs: false}
  - name: rails
    namespaces: [training]
    expires: 2030-01-01
    rules: {restricted: enforce}
    maxPerGPU: {cpu: 2, memory: 1Gi}
    allowedImages: [nvcr.io/*, docker.io/library/*]
    allowedPriorityClasses: [batch]
    allowedTolerations: [pool]
    requiredLabels: {cost: {fromNamespaceLabel: team}, tier: {value: a}}
    gpuQuota: {nvidia.com/gpu: 8}
  - {namespaces: ["*"], pods: {matchLabels: {tier: robots}}, maxGPURuntime: none, allowedImages: ["busybox:*"]}
grants:
  - name: gpu
    namespaces: ["@trusted"]
    serviceAccounts: [nvidia-deviceplugin]
    allow: [privileged, hostPath, capabilities]
    hostPaths: [{path: /dev/nv*}]
    images: [nvcr.io/*]
    expires: 2030-01-01
  - name: data
    namespaces: ["*"]
    serviceAccounts: [trainer, default]
    allow: [hostPath, capabilities]
    hostPaths: [{path: /data, readOnly: true}]
    capabilities: [IPC_LOCK]
  - name: narrow
    owner: lab
    reason: RDMA
    namespaces: ["@labelled"]
    serviceAccounts: [trainer]
    allow: [hostNamespaces, hostPorts, gpuBypass, gpuEnvFrom, gpuPool, priorityClass, toleration]
    hostNamespaces: [network]
    hostPorts: [1, "3-9"]
    containers: [app]
    variables: [NVIDIA_GDS]
    envFrom: [app]
    priorityClasses: [system-node-critical]
    tolerations: [team]
