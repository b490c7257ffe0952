#include "analysis/policy_report.h"

#include <string.h>

#include "base/text.h"

static json_t *result_new(bool fails, const char *rule, const char *message, json_t *properties)
{
    return json_pack("{ssssssssssssso}", "source", "gpugate", "policy", "gpugate", "rule", rule,
                     "result", fails ? "fail" : "warn", "severity", fails ? "high" : "medium",
                     "message", message, "properties", properties);
}

static json_t *result_of(const struct audit_finding *violation)
{
    const struct owner *owner = violation->owner;
    json_t *result = result_new(
        violation->mode == MODE_ENFORCE, rule_names[violation->rule], violation->message,
        json_pack("{ssssssss}", "field", violation->field, "mode", mode_names[violation->mode],
                  "pods", text_format("%zu", violation->pods), "restart",
                  restart_names[violation->restart]));
    /* Policy Reporter tells results apart by the uid, and else drops those that read alike. */
    json_object_set_new(result, "resources",
                        json_pack("[{ssssssssss*}]", "apiVersion", owner->api_version, "kind",
                                  owner->kind, "namespace", owner->namespace, "name", owner->name,
                                  "uid", *owner->uid ? owner->uid : NULL));
    return result;
}

json_t *policy_report(const struct audit_namespace *namespace, const char *api_version)
{
    struct list violations = audit_findings(namespace, FINDING_VIOLATION);
    if (violations.count == 0)
        return NULL;
    json_t *results = json_array();
    size_t size = 0, failures = 0;
    for (enum mode mode = MODE_ENFORCE; mode > MODE_IGNORE; mode--)
        LIST_EACH (const struct audit_finding, violation, &violations) {
            failures += violation->mode == mode && mode == MODE_ENFORCE;
            if (violation->mode != mode || size > POLICY_REPORT_RESULTS_MAX)
                continue;
            json_t *result = result_of(violation);
            size += strlen(json_to_line(result));
            if (size <= POLICY_REPORT_RESULTS_MAX)
                json_array_append_new(results, result);
        }

    size_t omitted = violations.count - json_array_size(results);
    if (omitted)
        json_array_append_new(
            results,
            result_new(
                failures > json_array_size(results), "more",
                text_format("%zu more findings do not fit. `gpugate audit` shows all.", omitted),
                json_pack("{ss}", "omitted", text_format("%zu", omitted))));
    json_t *summary = json_pack("{sisIsIsisi}", "pass", 0, "fail", (json_int_t)failures, "warn",
                                (json_int_t)(violations.count - failures), "error", 0, "skip", 0);
    return json_pack("{sssss{sssss{ss}}soso}", "apiVersion", api_version, "kind",
                     text_is(api_version, POLICY_REPORT_OPEN) ? "Report" : "PolicyReport",
                     "metadata", "name", POLICY_REPORT_NAME, "namespace", namespace->name, "labels",
                     "app.kubernetes.io/managed-by", "gpugate", "summary", summary, "results",
                     results);
}
