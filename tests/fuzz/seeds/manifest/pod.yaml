apiVersion: v1
kind: Pod
metadata: {name: train, labels: {team: robots}}
spec:
  nodeSelector: {kubernetes.io/arch: arm64}
  containers:
    - &app
      name: app
      args: [yes, "no", 0x10, 1.5, ~]
      resources: {limits: {nvidia.com/gpu: 1}}
    - <<: *app
      name: side
      command:
        - |
          echo one
          echo two
