# As OpenShift's SCC admission hands it to a webhook.
apiVersion: v1
kind: Pod
metadata:
  name: camera
  annotations: {openshift.io/scc: restricted-v2}
spec:
  nodeSelector: {gpugate.io/jetpack: "6"}
  containers:
    - name: camera
      image: registry.example/camera:1
      securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, runAsUser: 1000710000}
