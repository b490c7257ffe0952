apiVersion: v2
name: gpugate
description: >-
  An admission webhook for GPU clusters. GPU pods come out ready to run, and nobody gets
  privilege without a grant.
type: application
# The one version: the binary and the image's tag take it from here.
version: &version 0.2.0
appVersion: *version
# Older API servers drop matchConditions, which keep an outage small.
kubeVersion: ">=1.28.0-0"
keywords: [gpu, nvidia, jetson, admission-webhook, security]
