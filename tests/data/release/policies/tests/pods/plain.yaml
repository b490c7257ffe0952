apiVersion: v1
kind: Pod
metadata: {name: plain}
spec:
  containers:
    - {name: web, image: registry.example/web:1}
