/* An audit in the format of the Kubernetes Policy Working Group. */
#pragma once

#include "analysis/audit.h"

#define POLICY_REPORT_NAME "gpugate"
#define POLICY_REPORT_WG "wgpolicyk8s.io/v1alpha2"   /* kind PolicyReport */
#define POLICY_REPORT_OPEN "openreports.io/v1alpha1" /* kind Report */

/* Far below etcd's limit, and within the annotation in which `kubectl apply` keeps a copy. */
#define POLICY_REPORT_RESULTS_MAX (200 * KIB)

/* NULL if the namespace has no violation. The same findings always give the same report. Those
 * that do not fit are counted in its summary and its last result. */
json_t *policy_report(const struct audit_namespace *namespace, const char *api_version);
