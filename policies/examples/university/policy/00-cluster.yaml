# The cluster's admins own this file. Each faculty owns one of the others.
namespaceSets:
  students: ["students-*"]
  research: [vision, language]
helpText: See https://hpc.university.example/gpu
tenants:
  - name: everyone
    namespaces: ["@students", "@research"]
    rules: {restricted: enforce}
    allowedImages: ["registry.example/*", "docker.io/library/*"]
    allowedPriorityClasses: [coursework, research]
    allowedTolerations: [university.example/spot]
    requiredLabels: {cost-center: {fromNamespaceLabel: university.example/cost-center}}
    maxPerGPU: {cpu: 12, memory: 96Gi} # an eighth of a node
    maxGPUsPerPod: 4
    maxGPURuntime: 72h
  - name: notebooks
    namespaces: ["@students", "@research"]
    pods: {matchExpressions: [{key: notebook-name, operator: Exists}]}
    maxGPURuntime: 8h
profiles:
  - name: confined # so that a plain pod passes `restricted`
    match: {namespaces: ["@students", "@research"], containers: all}
    add: {restrictedDefaults: true}
