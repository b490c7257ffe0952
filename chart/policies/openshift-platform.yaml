# Only what OpenShift itself needs, to lay beside any other preset. The chart does so where it
# finds OpenShift. The preset openshift has all of this already.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  openshift-platform: [openshift, "openshift-*"]

sccAdmission: true

exempt:
  namespaces: ["@openshift-platform"]
  # Builds run as privileged pods in tenants' namespaces.
  users: ["system:serviceaccount:openshift-infra:build-controller"]
