apiVersion: gpugate.io/v1
kind: Suite
policies: [default, multi-tenant]
tests:
  - name: tolerating the GPU taint without a GPU only warns
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: squatter}
      spec:
        tolerations: [{operator: Exists}]
        containers: [{name: web, image: registry.example/web:1}]
    expect: {allowed: true, warnings: [gpuToleration]}

  - name: the preset beneath still grants what its profiles add
    namespace: nvidia
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: arm}
      spec:
        nodeSelector: {kubernetes.io/arch: arm64}
        containers:
          - {name: infer, image: registry.example/infer:1, resources: {limits: {nvidia.com/gpu: 1}}}
    expect: {allowed: true, skipped: [], profiles: [gpu, gpu-account, tegra]}
