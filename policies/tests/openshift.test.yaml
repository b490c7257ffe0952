apiVersion: gpugate.io/v1
kind: Suite
policies: [openshift]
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

  - name: builds may be privileged
    as: system:serviceaccount:openshift-infra:build-controller
    file: pods/privileged.yaml
    expect: {allowed: true}

  - name: so may the platform
    namespace: openshift-multus
    file: pods/privileged.yaml
    expect: {allowed: true}

  - name: the label makes a trusted pod privileged and clears the stamps
    namespace: nvidia
    manifest: &labelled
      apiVersion: v1
      kind: Pod
      metadata:
        name: labelled
        labels: {gpugate.io/privileged: "true"}
        annotations: {openshift.io/scc: restricted-v2}
      spec:
        containers:
          - name: cuda
            image: registry.example/cuda:1
            resources: {limits: {nvidia.com/gpu: 1}}
            securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, runAsUser: 1000680000}
    expect:
      allowed: true
      profiles: [gpu, gpu-account, privileged]
      contains:
        spec:
          containers:
            - env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]
              securityContext:
                {privileged: true, allowPrivilegeEscalation: null, runAsNonRoot: null, runAsUser: null}

  - name: elsewhere the label does nothing
    manifest: *labelled
    expect: {allowed: true, profiles: [gpu]}

  - name: a user that no SCC stamped stays
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata:
        name: chosen
        labels: {gpugate.io/privileged: "true"}
        annotations: {openshift.io/scc: nonroot-v2}
      spec:
        containers:
          - name: cuda
            image: registry.example/cuda:1
            resources: {limits: {nvidia.com/gpu: 1}}
            securityContext: {runAsUser: 1001}
    expect: {contains: {spec: {containers: [{securityContext: {privileged: true, runAsUser: 1001}}]}}}

  - name: a pod that requires a restricted SCC is not made privileged
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata:
        name: restricted
        labels: {gpugate.io/privileged: "true"}
        annotations: {openshift.io/scc: restricted-v2, openshift.io/required-scc: restricted-v2}
      spec:
        containers: &one-gpu
          - {name: cuda, image: registry.example/cuda:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect: {allowed: true, skipped: [privileged], warnings: [openshift.io/required-scc]}

  - name: the pull secret of the replaced account makes way for the new one's
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: pulling, annotations: {openshift.io/scc: restricted-v2}}
      spec:
        serviceAccountName: default
        imagePullSecrets: [{name: default-dockercfg-q4m9z}]
        containers: *one-gpu
    expect: {contains: {spec: {serviceAccountName: nvidia-deviceplugin, imagePullSecrets: null}}}
