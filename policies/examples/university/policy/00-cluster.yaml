# The cluster's admins own this file. Each team owns one of the others.
apiVersion: gpugate.io/v1
kind: Policy

helpText: See https://hpc.university.example/gpu

# Nobody holds a whole node by mistake, or a GPU over the holidays.
maxGPUsPerPod: 4
maxGPURuntime: 168h
