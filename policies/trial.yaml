# Tries a policy out. What it would refuse gets a warning, and no GPU is hidden or limited, whatever
# files follow. Profiles still apply. Until you take this preset away, any tenant can be root on a node.
apiVersion: gpugate.io/v1
kind: Policy

trial: true
