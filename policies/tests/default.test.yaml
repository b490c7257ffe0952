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
            - {name: train, env: [{name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}]}
            - {name: logs, env: null}
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

  - name: a pod without a GPU is left alone
    file: pods/plain.yaml
    expect: {allowed: true, changed: false, warnings: []}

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
