apiVersion: gpugate.io/v1
kind: Suite
policies: [default, trial]
tests:
  - name: what would be refused is admitted with a warning
    file: pods/privileged.yaml
    expect: {allowed: true, violations: [privileged], warnings: ["would be refused: privileged"]}

  - name: nothing is hidden, and that is no warning
    file: pods/plain.yaml
    expect: {allowed: true, changed: false, warnings: []}

  - name: profiles still apply
    file: pods/gpu.yaml
    expect: {profiles: [gpu], contains: {spec: {containers: [{name: logs, env: null}]}}}
