tenants:
  - name: research
    namespaces: ["@research"]
    gpuPool: {university.example/pool: [a100, h100]}
    gpuQuota: {nvidia.com/gpu: 16}
    requiredLabels: {project: {oneOf: ["p-*"]}}
  - name: paper-deadline
    namespaces: [vision]
    expires: 2030-03-31
    maxGPUsPerPod: 8
    maxGPURuntime: none
profiles:
  - name: rdma
    match: {namespaces: ["@research"], labels: {university.example/rdma: "true"}}
    add: {serviceAccountName: trainer, capabilities: [IPC_LOCK]}
grants:
  - name: nccl
    owner: research-computing
    reason: RDMA between nodes pins memory, and only root can use a capability
    namespaces: ["@research"]
    serviceAccounts: [trainer]
    allow: [capabilities, runAsNonRoot]
    capabilities: [IPC_LOCK]
