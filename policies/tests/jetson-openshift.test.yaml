# Two stand-alone presets together, as on a Jetson under MicroShift.
apiVersion: gpugate.io/v1
kind: Suite
policies: [jetson, openshift, multi-tenant]
tests:
  - name: the later preset leaves the earlier one its account and its grant
    namespace: nvidia
    file: pods/stamped-jetson.yaml
    expect:
      allowed: true
      skipped: []
      grants: [gpu-workloads]
      contains:
        spec:
          serviceAccountName: nvidia-deviceplugin
          volumes: [{hostPath: {path: /usr/lib/aarch64-linux-gnu/nvidia}}]
          containers: [{securityContext: {privileged: true, runAsUser: null}}]
