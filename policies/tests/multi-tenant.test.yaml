apiVersion: gpugate.io/v1
kind: Suite
policies: [default, multi-tenant]
tests:
  - name: a sidecar is hidden from the GPUs
    file: pods/gpu.yaml
    expect:
      allowed: true
      contains:
        spec: {containers: [{name: logs, env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}]}

  - name: the other ways to a node or a GPU are refused
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: greedy}
      spec:
        volumes: [{name: root, hostPath: {path: /}}]
        containers:
          - name: train
            image: registry.example/train:1
            resources: {limits: {nvidia.com/gpu: 1}}
            env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]
            envFrom: [{configMapRef: {name: settings}}]
            securityContext: {capabilities: {add: [SYS_ADMIN]}}
    expect: {allowed: false, violations: [hostPath, capabilities, gpuBypass, gpuEnvFrom]}

  - name: tolerating the GPU taint without a GPU only warns
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: squatter}
      spec:
        tolerations: [{operator: Exists}]
        containers: [{name: web, image: registry.example/web:1}]
    expect: {allowed: true, warnings: [gpuToleration]}

  - name: the preset beneath still grants what its profiles add
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: arm}
      spec:
        nodeSelector: {kubernetes.io/arch: arm64}
        containers:
          - {name: infer, image: registry.example/infer:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect: {allowed: true, skipped: [], profiles: [gpu, gpu-account, tegra]}

  - name: an amount that the kubelet would read as none does not get past hiding
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: vast}
      spec:
        containers:
          - {name: train, image: registry.example/train:1, resources: {limits: {nvidia.com/gpu: 10E}}}
    expect: {allowed: false, violations: [gpuLimit]}

  - name: a container that requests a GPU and hides it is warned
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: blind}
      spec:
        containers:
          - name: train
            image: registry.example/train:1
            env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]
            resources: {limits: {nvidia.com/gpu: 1}}
    expect: {allowed: true, warnings: [NVIDIA_VISIBLE_DEVICES]}

  - name: the TCP settings that later versions of Baseline allow are allowed
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: tcp}
      spec:
        securityContext:
          sysctls:
            - {name: net.ipv4.tcp_notsent_lowat, value: "131072"}
            - {name: net.ipv4.tcp_slow_start_after_idle, value: "0"}
        containers: [{name: web, image: registry.example/web:1}]
    expect: {allowed: true, violations: []}
