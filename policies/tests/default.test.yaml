apiVersion: gpugate.io/v1
kind: Suite
policies: [default]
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

  - name: a trusted GPU pod gets the account, and no privilege unasked
    namespace: nvidia
    file: pods/gpu.yaml
    expect:
      profiles: [gpu, gpu-account]
      grants: []
      contains: {spec: {serviceAccountName: nvidia-deviceplugin, volumes: null}}

  - name: on arm64 it also gets the Tegra devices
    namespace: nvidia
    manifest: &arm
      apiVersion: v1
      kind: Pod
      metadata: {name: arm}
      spec:
        nodeSelector: {kubernetes.io/arch: arm64}
        containers:
          - {name: infer, image: registry.example/infer:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect:
      allowed: true
      warnings: []
      grants: [gpu-workloads]
      contains:
        spec:
          volumes: [{hostPath: {path: /dev/nvmap, type: CharDevice}}]
          containers:
            - securityContext: {privileged: true}
              volumeMounts: [{mountPath: /usr/lib/aarch64-linux-gnu/tegra, readOnly: true}]

  - name: elsewhere it gets no host access
    manifest: *arm
    expect: {profiles: [gpu], contains: {spec: {volumes: null, serviceAccountName: null}}}

  - name: a pod that selects a server's GPU is not taken for a Jetson
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: server}
      spec:
        nodeSelector: {cloud.google.com/gke-accelerator: nvidia-gb200, kubernetes.io/arch: arm64}
        containers: &one-gpu
          - {name: train, image: registry.example/train:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect: {allowed: true, profiles: [gpu, gpu-account], contains: {spec: {volumes: null}}}

  - name: a video image keeps its own capabilities on request
    manifest:
      apiVersion: v1
      kind: Pod
      metadata:
        name: video
        annotations: {gpugate.io/keep-image-env: NVIDIA_DRIVER_CAPABILITIES}
      spec: {containers: *one-gpu}
    expect: {contains: {spec: {containers: [{env: null}], tolerations: [{key: nvidia.com/gpu}]}}}

  - name: more GPUs than any node holds are refused, though no limit is set
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: vast}
      spec:
        containers:
          - {name: a, image: registry.example/train:1, resources: {limits: {nvidia.com/gpu: 5E}}}
          - {name: b, image: registry.example/train:1, resources: {limits: {nvidia.com/gpu: 5E}}}
    expect: {allowed: false, violations: [gpuLimit]}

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
