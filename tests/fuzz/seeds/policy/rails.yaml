# The guard rails, for every namespace. The other targets load it too.
profiles: [{name: restricted, match: {containers: all}, add: {restrictedDefaults: true}}]
rules: {restricted: enforce}
maxPerGPU: {cpu: 2}
allowedImages: [nvcr.io/*]
allowedPriorityClasses: [batch]
allowedTolerations: [pool]
requiredLabels: {tier: {value: a}}
tenants: [{name: a, namespaces: [team], maxPerGPU: none, requiredLabels: {team: {oneOf: ["r*"]}}}]
