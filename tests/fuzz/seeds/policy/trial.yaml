trial: true
hideUnrequestedGPUs: true
maxGPURuntime: 8h
rules: {restricted: enforce, gpuBypass: enforce}
