# The KAI scheduler's GPU fractions. Lay it over another preset.
# KAI names a fraction's GPU in a ConfigMap of the tenant's namespace. A tenant who may edit
# ConfigMaps can put every GPU of the node there, and no webhook on pods can tell.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  # KAI's own pods hold the shared GPUs here. Tenants must not be able to create these.
  kai: [kai-resource-reservation, runai-reservation]

kaiSchedulers: [kai-scheduler, runai-scheduler] # Run:ai ships KAI under the second name

# Names a container's GPUs, in place of its NVIDIA_VISIBLE_DEVICES. KAI's binder sets it.
gpuAnnotations:
  "nvidia.com/container.*.gpus.devices": ["system:serviceaccount:kai-scheduler:*"]

exempt:
  namespaces: ["@kai"]
