apiVersion: gpugate.io/v1
kind: Suite
policies: [default, permissive]
tests:
  - name: a pod without a GPU is left alone
    file: pods/plain.yaml
    expect: {allowed: true, changed: false, warnings: []}

  - name: a GPU pod still gets its profile, and its sidecar is not hidden
    file: pods/gpu.yaml
    expect: {profiles: [gpu], contains: {spec: {containers: [{name: logs, env: null}]}}}

  - name: the ways to the node only warn, and those to its GPUs pass
    file: pods/greedy.yaml
    expect:
      allowed: true
      violations: [hostNamespaces, hostPath, capabilities, priorityClass]
      warnings: [hostPID, hostPath, capabilities, system-node-critical]

  - name: a privileged pod is still refused
    file: pods/privileged.yaml
    expect: {allowed: false, violations: [privileged]}
