# A university's cluster. From this folder:
#   gpugate test .
#   gpugate lint --strict --policy default --policy ./policy
apiVersion: gpugate.io/v1
kind: Suite
policies: [default, ./policy]
tests:
  - name: a plain notebook is confined, billed, and kept to the small GPUs for eight hours
    namespace: students-ml101
    namespaceLabels: &teaching {university.example/cost-center: teaching}
    manifest: &notebook
      apiVersion: v1
      kind: Pod
      metadata: {name: notebook, labels: {notebook-name: intro}}
      spec:
        containers: &one-gpu
          - {name: main, image: registry.example/jupyter:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect:
      allowed: true
      warnings: []
      contains:
        metadata: {labels: {cost-center: teaching}}
        spec:
          activeDeadlineSeconds: 28800
          containers: [{securityContext: {runAsNonRoot: true, capabilities: {drop: [ALL]}}}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: university.example/pool, values: [t4, a100-mig]}]

  - name: a course with no cost center runs nothing
    namespace: students-new
    namespaceLabels: {kubernetes.io/metadata.name: students-new}
    manifest: *notebook
    expect: {allowed: false, violations: [label]}

  - name: a student cannot take an H100, research's priority or its bill
    namespace: students-ml101
    namespaceLabels: *teaching
    manifest: &on-h100
      apiVersion: v1
      kind: Pod
      metadata: {name: fast, labels: &project {cost-center: science, project: p-7}}
      spec:
        priorityClassName: research
        nodeSelector: {university.example/pool: h100}
        tolerations: [{key: university.example/spot, operator: Exists}]
        containers: *one-gpu
    expect: {allowed: false, violations: [gpuPool, priorityClass, label]}

  - name: nor a slice that the quota omits, for a week
    namespace: students-ml101
    namespaceLabels: *teaching
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: greedy}
      spec:
        activeDeadlineSeconds: 604800
        containers: [{name: main, image: python, resources: {limits: {nvidia.com/mig-3g.20gb: 1}}}]
    expect: {allowed: false, violations: [gpuLimit, gpuRuntime]}

  - name: a pod without a GPU runs anywhere, for as long as it likes
    namespace: students-ml101
    namespaceLabels: *teaching
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: main, image: nginx}]}
    expect: {allowed: true, contains: {spec: {affinity: null, activeDeadlineSeconds: null}}}

  - name: a researcher's job gets an H100 for 72 hours
    namespace: language
    namespaceLabels: &science {university.example/cost-center: science}
    manifest: *on-h100
    expect: {allowed: true, contains: {spec: {activeDeadlineSeconds: 259200}}}

  - name: but not most of a node for one GPU, any taint, any image, or root
    namespace: language
    namespaceLabels: *science
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: hog, labels: *project}
      spec:
        tolerations: [{operator: Exists}]
        securityContext: {runAsUser: 0}
        containers:
          - name: main
            image: someone/trainer:1
            resources: {limits: {nvidia.com/gpu: 1, cpu: 64, memory: 500Gi}}
    expect: {allowed: false, violations: [gpuRatio, toleration, image, runAsNonRoot]}

  - name: until the paper is due, training gets eight GPUs with RDMA, and no deadline
    namespace: vision
    namespaceLabels: *science
    date: 2030-03-31
    manifest: &training
      apiVersion: v1
      kind: Pod
      metadata: {name: worker, labels: {project: p-7, university.example/rdma: "true"}}
      spec:
        securityContext: {runAsUser: 0}
        containers:
          - name: main
            image: registry.example/trainer:1
            resources: {limits: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi}}
    expect:
      allowed: true
      grants: [nccl]
      contains:
        spec:
          serviceAccountName: trainer
          activeDeadlineSeconds: null
          containers: [{securityContext: {capabilities: {drop: [ALL], add: [IPC_LOCK]}}}]

  - name: the day after, it is back to four
    namespace: vision
    namespaceLabels: *science
    date: 2030-04-01
    manifest: *training
    expect: {allowed: false, violations: [gpuLimit]}
