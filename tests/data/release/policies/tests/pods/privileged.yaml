apiVersion: v1
kind: Pod
metadata: {name: privileged}
spec:
  containers:
    - name: tool
      image: registry.example/tool:1
      securityContext: {privileged: true}
