apiVersion: gpugate.io/v1
kind: Suite
policies: [jetson, openshift-platform]
tests:
  - name: the platform's own pods are exempt
    namespace: openshift-ovn-kubernetes
    file: pods/privileged.yaml
    expect: {allowed: true, changed: false}

  - name: so are builds
    as: system:serviceaccount:openshift-infra:build-controller
    file: pods/privileged.yaml
    expect: {allowed: true}

  - name: a tenant's privileged pod is still refused
    file: pods/privileged.yaml
    expect: {allowed: false, violations: [privileged]}

  - name: a Jetson's pod gets its libraries, and runs as its image's user
    namespace: nvidia
    file: pods/stamped-jetson.yaml
    expect:
      allowed: true
      profiles: [gpu-account, jetpack-6]
      contains: {spec: {containers: [{securityContext: {privileged: true, runAsUser: null}}]}}
