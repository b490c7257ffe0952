tenants:
  - name: students # a T4 or a small slice of an A100 each, and never ahead of research
    namespaces: ["@students"]
    gpuPool: {university.example/pool: [t4, a100-mig]}
    gpuQuota: {nvidia.com/gpu: 8, nvidia.com/mig-1g.5gb: 28} # for each course
    maxGPUsPerPod: 1
    allowedPriorityClasses: [coursework]
