# The robotics lab runs its own Jetsons. Whoever may create pods there can be root on a node.
apiVersion: gpugate.io/v1
kind: Policy

namespaceSets:
  trusted: [robotics] # gives it the jetson preset's profiles and grant

grants:
  - name: cameras
    owner: robotics-lab
    reason: The robots' cameras
    namespaces: [robotics]
    serviceAccounts: [nvidia-deviceplugin]
    allow: [hostPath]
    hostPaths: [{path: "/dev/video*"}]
