apiVersion: gpugate.io/v1
kind: Suite
policies: [kops]
tests:
  - name: a GPU pod gets the variable and the toleration
    file: pods/gpu.yaml
    expect:
      allowed: true
      profiles: [gpu, nvidia-runtime]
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

  - name: the Accelerators resource is renamed
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: old}
      spec:
        containers:
          - name: train
            image: registry.example/train:1
            resources: {limits: {alpha.kubernetes.io/nvidia-gpu: 1}}
    expect:
      warnings: [renamed to nvidia.com/gpu]
      contains:
        spec:
          runtimeClassName: nvidia
          containers:
            - resources: {limits: {nvidia.com/gpu: 1, alpha.kubernetes.io/nvidia-gpu: null}}
