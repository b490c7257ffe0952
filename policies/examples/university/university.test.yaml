# A university's cluster. From this folder:
#   gpugate test .
#   gpugate serve --policy jetson --policy multi-tenant --policy ./policy ...
apiVersion: gpugate.io/v1
kind: Suite
policies: [jetson, multi-tenant, ./policy]
tests:
  - name: a student's notebook is kept to the small GPUs, for eight hours
    namespace: students-ml101
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: notebook}
      spec:
        containers: &one-gpu
          - {name: main, image: registry.example/jupyter:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect:
      allowed: true
      warnings: []
      contains:
        metadata: {labels: {university.example/billing: teaching}}
        spec:
          activeDeadlineSeconds: 28800
          priorityClassName: coursework
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: university.example/pool, values: [t4, a100-mig]}]

  - name: a student cannot select the H100s
    namespace: students-ml101
    manifest: &on-h100
      apiVersion: v1
      kind: Pod
      metadata: {name: fast}
      spec: {nodeSelector: {university.example/pool: h100}, containers: *one-gpu}
    expect: {allowed: false, violations: [gpuPool]}

  - name: nor take a large slice for a week
    namespace: students-ml101
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: greedy}
      spec:
        activeDeadlineSeconds: 604800
        containers:
          - name: main
            image: registry.example/jupyter:1
            resources: {limits: {nvidia.com/mig-3g.20gb: 1}}
    expect: {allowed: false, violations: [gpuLimit, gpuRuntime]}

  - name: a student's pod without a GPU runs anywhere, for as long as it likes
    namespace: students-ml101
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: main, image: registry.example/web:1}]}
    expect: {allowed: true, contains: {spec: {affinity: null, activeDeadlineSeconds: null}}}

  - name: a researcher can select the H100s, for a week
    namespace: vision
    manifest: *on-h100
    expect: {allowed: true, contains: {spec: {activeDeadlineSeconds: 604800}}}

  - name: training gets the host network and RDMA
    namespace: language
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: worker, labels: &rdma {university.example/rdma: "true"}}
      spec:
        hostNetwork: true
        containers: &trainer
          - name: main
            image: registry.example/trainer:1
            ports: [{containerPort: 29500}]
            resources: {limits: {nvidia.com/gpu: 8}}
    expect:
      allowed: true
      grants: [nccl]
      contains:
        spec:
          serviceAccountName: trainer
          containers: [{securityContext: {capabilities: {add: [IPC_LOCK]}}}]

  - name: but not the host's processes
    namespace: language
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: worker, labels: *rdma}
      spec: {hostPID: true, containers: *trainer}
    expect: {allowed: false, violations: [hostNamespaces]}

  - name: a robot gets its GPU and its camera
    namespace: robotics
    manifest: &robot
      apiVersion: v1
      kind: Pod
      metadata: {name: rover}
      spec:
        nodeSelector: {gpugate.io/jetpack: "6"}
        containers:
          - name: main
            image: registry.example/rover:1
            volumeMounts: [{name: camera, mountPath: /dev/video0}]
        volumes: [{name: camera, hostPath: {path: /dev/video0}}]
    expect: {allowed: true, profiles: [gpu-account, jetpack-6], grants: [gpu-workloads, cameras]}

  - name: the same pod gets neither elsewhere
    namespace: vision
    manifest: *robot
    expect: {allowed: false, profiles: [], violations: [hostPath]}
