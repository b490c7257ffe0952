profiles:
  - {name: a, match: {namespaces: [nvidia]}, add: {serviceAccountName: trainer, privileged: true}}
  - {name: b, match: {namespaces: [nvidia]}, add: {serviceAccountName: default, hostMounts: [{path: /data}]}}
grants: [{name: g, namespaces: [nvidia], serviceAccounts: ["*"], allow: ["*"]}]
