# The mutation of mutation.rego, as a MutatingAdmissionPolicy for one namespace. It does less than
# gpugate does: it knows one resource, skips init containers, and validates nothing.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: gpu}
spec:
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: admission-policy}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    - name: gpu
      expression: >-
        object.spec.containers.exists(c, has(c.resources.limits) && 'nvidia.com/gpu' in c.resources.limits)
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{
            metadata: Object.metadata{annotations: {'gpugate.io/profiles': 'gpu'}},
            spec: Object.spec{containers: object.spec.containers
              .filter(c, has(c.resources.limits) && 'nvidia.com/gpu' in c.resources.limits)
              .map(c, Object.spec.containers{name: c.name, env: [
                Object.spec.containers.env{name: 'NVIDIA_DRIVER_CAPABILITIES', value: 'compute,utility'}]})}}
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.spec.tolerations.exists(t, has(t.key) && t.key == 'nvidia.com/gpu') ? [] :
          [JSONPatch{op: 'add', path: '/spec/tolerations/-', value:
            Object.spec.tolerations{key: 'nvidia.com/gpu', operator: 'Exists', effect: 'NoSchedule'}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: gpu}
spec: {policyName: gpu}
