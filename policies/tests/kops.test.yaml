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
