# Google Kubernetes Engine, Standard mode.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  system: [kube-system, kube-node-lease, gpu-operator, nvidia-gpu-operator]
  # Tenants must not be able to create namespaces with these names.
  platform:
    - config-management-system
    - gke-connect
    - gke-gmp-system
    - "gke-managed-*"
    - gke-system
    - gkebackup
    - gmp-public
    - gmp-system
  # Whoever may create pods in these namespaces can be root on a node.
  training: [training]

exempt:
  namespaces: ["@system", "@platform"]

# A pod's own value lifts the share that GKE gives it under MPS.
gpuVariables:
  CUDA_MPS_ACTIVE_THREAD_PERCENTAGE: []
  CUDA_MPS_PINNED_DEVICE_MEM_LIMIT: []

profiles:
  # Every GPU pod, in any namespace.
  - name: gpu
    add:
      env:
        - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video,graphics"}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

  - name: tpu
    match:
      resources: [google.com/tpu, "cloud-tpus.google.com/*"]
    add:
      tolerations:
        - {key: google.com/tpu, operator: Exists, effect: NoSchedule}

  # By label only, because the variable replaces the image's own.
  - name: library-path
    match:
      labels: {gpugate.io/library-path: "true"}
    add:
      env:
        - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}

  # Parameter servers request no accelerator, so every pod here gets the account.
  - name: training-account
    match:
      namespaces: ["@training"]
      containers: all
    add:
      serviceAccountName: trainer

# A CUDA image sees every GPU on its node unless its container is told otherwise.
hideUnrequestedGPUs: true

rules:
  privileged: enforce
  baseline: enforce
  priorityClass: enforce
  gpuBypass: enforce
  gpuEnvFrom: enforce

grants:
  - name: training
    namespaces: ["@training"]
    serviceAccounts: [trainer]
    allow: [privileged, hostNamespaces, hostPorts]

  # Kubeflow Pipelines gives every step this ConfigMap. Whoever can edit it can choose GPUs.
  - name: kubeflow-pipelines
    namespaces: [kubeflow]
    serviceAccounts: [pipeline-runner]
    allow: [gpuEnvFrom]
    envFrom: [metadata-grpc-configmap]
