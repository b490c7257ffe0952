apiVersion: v1
kind: Pod
metadata: {name: gpu}
spec:
  containers:
    - name: train
      image: registry.example/train:1
      resources:
        limits: {nvidia.com/gpu: 1}
    - {name: logs, image: registry.example/logs:1}
