apiVersion: gpugate.io/v1
kind: Suite
policies: [default, volcano]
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
            resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 3000}}
          - {name: logs, image: registry.example/logs:1}
    expect:
      allowed: true
      profiles: [gpu]
      warnings: []
      contains:
        spec: {containers: [{name: logs, env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}]}

  - name: its limits cannot be switched off
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: unlimited}
      spec:
        containers: [{<<: *share, env: [{name: CUDA_DISABLE_CONTROL, value: "false"}]}]
    expect: {allowed: false, violations: [gpuBypass]}
