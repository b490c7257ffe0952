apiVersion: v1
kind: Pod
metadata: {name: greedy}
spec:
  hostPID: true
  priorityClassName: system-node-critical
  volumes: [{name: root, hostPath: {path: /}}]
  containers:
    - name: train
      image: registry.example/train:1
      resources: {limits: {nvidia.com/gpu: 1}}
      env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]
      envFrom: [{configMapRef: {name: settings}}]
      securityContext: {capabilities: {add: [ALL]}}
      volumeMounts: [{name: root, mountPath: /host}]
