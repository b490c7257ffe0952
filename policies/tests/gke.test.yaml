apiVersion: gpugate.io/v1
kind: Suite
policies: [gke]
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

  - name: managed namespaces are exempt
    namespace: gke-managed-system
    file: pods/privileged.yaml
    expect: {allowed: true, changed: false}

  - name: training pods get the account that may be privileged
    namespace: training
    file: pods/privileged.yaml
    expect: {allowed: true, grants: [training], contains: {spec: {serviceAccountName: trainer}}}

  - name: a TPU pod gets its own toleration and nothing for GPUs
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: tpu}
      spec:
        containers:
          - {name: train, image: registry.example/train:1, resources: {limits: {google.com/tpu: 4}}}
    expect: {profiles: [tpu], contains: {spec: {tolerations: [{key: google.com/tpu}]}}}

  - name: the library path comes by label
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: labelled, labels: {gpugate.io/library-path: "true"}}
      spec:
        containers:
          - {name: train, image: registry.example/train:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect:
      contains:
        spec: {containers: [{env: [{name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}]}]}
