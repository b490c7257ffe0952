# Students get one T4 or two small MIG slices of an A100, for a working day.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  students: ["students-*"]

tenants:
  - namespaces: ["@students"]
    helpText: Ask in your course's forum, or see https://hpc.university.example/students
    gpuPool:
      university.example/pool: [t4, a100-mig]
    # Every entry that matches a resource holds.
    gpuLimits:
      "nvidia.com/*": 2
      nvidia.com/gpu: 1
      "nvidia.com/mig-2g.*": 0
      "nvidia.com/mig-3g.*": 0
      "nvidia.com/mig-4g.*": 0
      "nvidia.com/mig-7g.*": 0
    maxClaimsPerPod: 0
    maxGPURuntime: 8h

profiles:
  # Research may preempt them. The PriorityClass must exist.
  - name: coursework
    match: {namespaces: ["@students"]}
    add:
      priorityClassName: coursework
      labels: {university.example/billing: teaching}
      sharedMemory: 1Gi
