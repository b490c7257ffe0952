apiVersion: gpugate.io/v1
kind: Suite
policies: [default, dra, multi-tenant]
tests:
  - name: a pod with a claim gets the toleration, and no warning for it
    manifest:
      apiVersion: v1
      kind: Pod
      metadata: {name: claiming}
      spec:
        resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
        containers:
          - {name: train, image: registry.example/train:1, resources: {claims: [{name: gpu}]}}
    expect:
      allowed: true
      profiles: [dra]
      warnings: []
      contains: {spec: {tolerations: [{key: nvidia.com/gpu}]}}

  - name: a pod without one does not
    file: pods/plain.yaml
    expect: {allowed: true, profiles: [], contains: {spec: {tolerations: null}}}
