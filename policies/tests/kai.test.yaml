apiVersion: gpugate.io/v1
kind: Suite
policies: [default, kai]
tests:
  - name: a fraction keeps the variable that KAI gave it, and its sidecar is hidden
    manifest: &fraction
      apiVersion: v1
      kind: Pod
      metadata:
        name: half
        annotations: {gpu-fraction: "0.5", runai/shared-gpu-configmap: half-shared-gpu}
      spec: &spec
        schedulerName: kai-scheduler
        containers:
          - name: infer
            image: registry.example/infer:1
            envFrom: [{configMapRef: {name: half-shared-gpu-0-evar}}]
            env:
              - name: NVIDIA_VISIBLE_DEVICES
                valueFrom: {configMapKeyRef: {name: half-shared-gpu-0, key: NVIDIA_VISIBLE_DEVICES}}
          - {name: logs, image: registry.example/logs:1}
    expect:
      allowed: true
      profiles: [gpu]
      warnings: []
      contains:
        spec: {containers: [{name: logs, env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}]}

  - name: a pod that names its node never meets KAI's binder
    manifest: {<<: *fraction, spec: {<<: *spec, nodeName: gpu-1}}
    expect: {allowed: false, violations: [gpuBypass, gpuEnvFrom]}

  - name: the pods that hold shared GPUs are exempt
    namespace: kai-resource-reservation
    file: pods/gpu.yaml
    expect: {allowed: true, changed: false}

  - name: and so are the system's, as before
    namespace: kube-system
    file: pods/privileged.yaml
    expect: {allowed: true}
