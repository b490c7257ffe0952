apiVersion: v2
name: gpugate
description: >-
  An admission webhook for GPU clusters. GPU pods come out ready to run, and nobody gets
  privilege without a grant.
type: application
version: 0.1.0
appVersion: 0.1.0
# Older API servers drop matchConditions, which keep an outage small.
kubeVersion: ">=1.28.0-0"
keywords: [gpu, nvidia, jetson, admission-webhook, security]
