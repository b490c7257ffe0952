apiVersion: gpugate.io/v1
kind: Suite
policies: [default, hami]
tests:
  - name: a share gets the profile, and its sidecar sees no GPU
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: share}
      spec:
        containers:
          - &share
            name: infer
            image: registry.example/infer:1
            resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3000}}
          - {name: logs, image: registry.example/logs:1, env: [{name: NVIDIA_VISIBLE_DEVICES, value: none}]}
    expect:
      allowed: true
      profiles: [gpu]
      warnings: []
      contains:
        spec: {containers: [{name: logs, env: [{name: NVIDIA_VISIBLE_DEVICES, value: none}]}]}

  - name: its limits cannot be switched off
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: unlimited}
      spec:
        containers: [{<<: *share, env: [{name: CUDA_DISABLE_CONTROL, value: "true"}]}]
    expect: {allowed: false, violations: [gpuBypass]}
