apiVersion: batch/v1
kind: CronJob
spec: {jobTemplate: {spec: {template: {spec: {hostPID: true, containers: [{name: app}]}}}}}
---
items:
  - {apiVersion: v1, kind: Service}
  - apiVersion: apps/v1
    kind: DaemonSet
    spec: {template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: "1"}}}]}}}
kind: List
