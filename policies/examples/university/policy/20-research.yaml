# Researchers get the large GPUs, and their trainers what NCCL needs between nodes.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  research: [vision, language]

tenants:
  - namespaces: ["@research"]
    gpuPool:
      university.example/pool: [a100, h100]
    maxGPUsPerPod: 8

profiles:
  - name: rdma
    match:
      namespaces: ["@research"]
      labels: {university.example/rdma: "true"}
    add:
      serviceAccountName: trainer
      capabilities: [IPC_LOCK]
      env: [{name: NVIDIA_GDRCOPY, value: enabled}]
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}

grants:
  - name: nccl
    owner: research-computing
    reason: RDMA between nodes
    namespaces: ["@research"]
    serviceAccounts: [trainer]
    allow: [hostNamespaces, hostPorts, capabilities, gpuBypass]
    hostNamespaces: [network]
    hostPorts: ["29500-29599"]
    capabilities: [IPC_LOCK]
    variables: [NVIDIA_GDRCOPY]
