apiVersion: gpugate.io/v1
kind: Suite
policies: [jetson]
tests:
  - name: a GPU pod gets the variable and the toleration
    file: pods/gpu.yaml
    expect:
      allowed: true
      profiles: [gpu]
      contains:
        spec:
          containers:
            - name: train
              env: [{name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video,graphics"}]
            - {name: logs, env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

  - name: a pod without a GPU sees none
    file: pods/plain.yaml
    expect:
      allowed: true
      profiles: []
      warnings: []
      contains: {spec: {containers: [{env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}]}}

  - name: a tenant gets neither the node, nor its other GPUs, nor a neighbour's place
    file: pods/greedy.yaml
    expect:
      allowed: false
      violations: [hostNamespaces, hostPath, capabilities, priorityClass, gpuBypass, gpuEnvFrom]

  - name: a tenant's privileged pod is refused
    file: pods/privileged.yaml
    expect: {allowed: false, violations: [privileged]}

  - name: the GPU Operator's is not
    namespace: gpu-operator
    file: pods/privileged.yaml
    expect: {allowed: true, violations: []}

  - name: JetPack 4 needs no GPU request
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: infer}
      spec:
        nodeSelector: {gpugate.io/jetpack: "4"}
        containers: [{name: infer, image: registry.example/infer:1}]
    expect:
      allowed: true
      warnings: []
      profiles: [gpu-account, tegra]
      contains:
        spec:
          containers:
            - securityContext: {privileged: true}
              volumeMounts: [{mountPath: /usr/lib/aarch64-linux-gnu/tegra, readOnly: true}]

  - name: JetPack 5 needs no GPU request
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: infer}
      spec:
        nodeSelector: {gpugate.io/jetpack: "5"}
        containers: [{name: infer, image: registry.example/infer:1}]
    expect:
      allowed: true
      warnings: []
      profiles: [gpu-account, jetpack-5]
      contains:
        spec:
          containers:
            - securityContext: {privileged: true}
              volumeMounts: [{mountPath: /usr/lib/aarch64-linux-gnu/tegra, readOnly: true}]

  - name: JetPack 6 needs no GPU request
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: infer}
      spec:
        nodeSelector: {gpugate.io/jetpack: "6"}
        containers: [{name: infer, image: registry.example/infer:1}]
    expect:
      allowed: true
      warnings: []
      profiles: [gpu-account, jetpack-6]
      contains:
        spec:
          containers:
            - securityContext: {privileged: true}
              volumeMounts: [{mountPath: /usr/lib/aarch64-linux-gnu/nvidia, readOnly: true}]

  - name: every trusted pod gets the account
    namespace: nvidia
    file: pods/privileged.yaml
    expect: {allowed: true, profiles: [gpu-account], grants: [gpu-workloads]}
