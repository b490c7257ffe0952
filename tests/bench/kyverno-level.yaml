# Pod Security's Baseline level for Kyverno in one rule, which calls Kubernetes' own library.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: baseline
  annotations: {pod-policies.kyverno.io/autogen-controllers: none}
spec:
  validationFailureAction: Enforce
  rules:
    - name: baseline
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate:
        podSecurity: {level: baseline, version: latest}
