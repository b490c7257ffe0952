profiles:
  - &first {name: a, add: {env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}}
  - {<<: *first, name: b, match: {containers: all}}
---
profiles: [{name: a, disabled: true}]
rules: {privileged: warn}
