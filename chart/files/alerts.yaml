# Prometheus alerting rules. The chart replaces each job's name with its Service's, and leaves out
# the second group unless it runs the writer.
groups:
  - name: gpugate
    rules:
      - alert: GpugateDown
        expr: absent(up{job="gpugate"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gpugate replica answers.
          description: The pods for which gpugate fails closed cannot be created.

      - alert: GpugateReloadFailing
        expr: gpugate_last_reload_successful{job="gpugate"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "gpugate cannot load its new {{ $labels.kind }}."
          description: The last good one is in force, but a replica that restarts will not start.

      - alert: GpugatePolicyDiffers
        expr: count(count by (digest) (gpugate_policy_info{job="gpugate"})) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: gpugate's replicas enforce different policies.
          description: A rollout is stuck, or a replica has not loaded the new policy.

      - alert: GpugateCertificateExpiring
        expr: gpugate_certificate_expiry_timestamp_seconds{job="gpugate"} - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: gpugate's certificate expires within 14 days.
          description: Once it has expired, the API server treats gpugate as down.

      - alert: GpugateOverloaded
        expr: sum(rate(gpugate_reviews_total{job="gpugate", decision="overloaded"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: gpugate keeps asking the API server to retry.
          description: Very large pods are using up the memory that is set aside for reviews.

      - alert: GpugateInvalidReviews
        expr: sum(rate(gpugate_reviews_total{job="gpugate", decision="invalid"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: gpugate keeps getting requests that it cannot read.
          description: Something other than the API server calls it, or reviews exceed its limits.

      - alert: GpugateSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(gpugate_review_duration_seconds_bucket{job="gpugate"}[5m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One gpugate review in a hundred takes more than 100 ms.
          description: Look for CPU throttling, or for very large pods.

      - alert: GpugateLogLinesDropped
        expr: sum(rate(gpugate_log_lines_dropped_total{job="gpugate"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: gpugate is dropping log lines.
          description: The container runtime is not reading the log, so decisions go unrecorded.

      - alert: GpugateNamespacesStale
        expr: gpugate_namespace_cache_age_seconds{job="gpugate"} > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: gpugate has lost track of the cluster's namespaces.
          description: It goes by the labels that it last saw, and may refuse pods in new namespaces.

  - name: gpugate-control
    rules:
      - alert: GpugateControlDown
        expr: absent(up{job="gpugate-control"} == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: gpugate's writer does not answer.
          description: Admission carries on, but no account, quota, certificate or report is made.

      - alert: GpugateControlFailing
        expr: gpugate_control_failing{job="gpugate-control"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "gpugate's writer keeps failing at {{ $labels.task }}."
          description: Its log names the object and the cause.

      - alert: GpugateQuotaNotInForce
        expr: gpugate_control_quotas{job="gpugate-control", state!="ours"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A namespace is not held to its gpuQuota: the quota is {{ $labels.state }}."
          description: The writer's log names the namespace.

      - alert: GpugateRunningPodsCannotRestart
        expr: gpugate_audit_blocked_pods{job="gpugate-control"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pods in {{ $labels.namespace }} run whose replacements gpugate would refuse."
          description: Do not restart them. Run gpugate audit for each remedy.

      - alert: GpugateRunningPodsBreakRules
        expr: >-
          gpugate_audit_refused_pods{job="gpugate-control"} > 0
          unless gpugate_audit_blocked_pods{job="gpugate-control"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pods in {{ $labels.namespace }} run that break gpugate's rules."
          description: A restart mends them. Run gpugate audit for the findings.

      - alert: GpugateGrantExpiring
        expr: gpugate_audit_expiring_grant_pods{job="gpugate-control"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The grant {{ $labels.grant }} expires within 30 days."
          description: Running pods depend on it, and their replacements will then be refused.

      - alert: GpugateGrantExpiring
        expr: gpugate_audit_expiring_tenant_pods{job="gpugate-control"} > 0
        for: 15m
        labels: {severity: warning, entry: tenant}
        annotations:
          summary: "The tenant entry {{ $labels.tenant }} expires within 30 days."
          description: Pods run under it, and their replacements will meet the limits without it.
