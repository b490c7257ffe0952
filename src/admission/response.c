#include "admission/response.h"

#include "base/arena.h"
#include "base/text.h"
#include "codec/base64.h"
#include "engine/wording.h"

#define AUDIT_VALUE_MAX KIB

static const char *write_patch(const struct policy *policy, const struct patch *patch)
{
    struct buffer text = {0};
    buffer_grow(&text, KIB / 2);
    LIST_EACH (const struct change, change, &patch->changes) {
        if (!change->is_operation)
            continue;
        buffer_add(&text, text.length ? "," : "[");
        buffer_add(&text,
                   change->value ? "{\"op\":\"add\",\"path\":" : "{\"op\":\"remove\",\"path\":");
        buffer_add_json_text(&text, change->pointer);
        if (change->value) {
            buffer_add(&text, ",\"value\":");
            buffer_add_json(&text, change->value, &policy->additions);
        }
        buffer_add(&text, "}");
    }
    buffer_add(&text, "]");
    return buffer_text(&text);
}

static void add_annotation(struct buffer *annotations, const char *key, const char *text)
{
    buffer_add(annotations, annotations->length ? "," : ",\"auditAnnotations\":{");
    buffer_add_json_text(annotations, key);
    buffer_add(annotations, ":");
    buffer_add_json_text(annotations, text);
}

static void add_names(struct buffer *annotations, const char *key, const struct list *names)
{
    if (names->count)
        add_annotation(annotations, key, text_escape(text_join(names, ","), AUDIT_VALUE_MAX));
}

static void add_audit_annotations(struct buffer *response, const struct decision *decision)
{
    struct map violations = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        set_add(&violations,
                text_format("%s=%s", rule_names[violation->rule], mode_names[violation->mode]));
    struct map grants = {0};
    LIST_EACH (const char, name, &decision->profile_grants.values)
        set_add(&grants, name);
    LIST_EACH (const char, name, &decision->grants.values)
        set_add(&grants, name);

    struct buffer annotations = {0};
    add_names(&annotations, "profiles", &decision->profiles);
    add_names(&annotations, "skipped", &decision->skipped);
    add_names(&annotations, "grants", &grants.values);
    add_names(&annotations, "violations", &violations.values);
    if (decision->exempt)
        add_annotation(&annotations, "exempt", decision->exempt);
    buffer_add(response, buffer_text(&annotations));
    buffer_add(response, annotations.length ? "}" : "");
}

/* As text from the start: building jansson's values only to print them cost more than deciding. */
const char *response_write(const struct policy *policy, const struct request *request,
                           const struct decision *decision)
{
    struct buffer text = {0};
    buffer_grow(&text, KIB);
    buffer_add(&text, "{\"apiVersion\":\"" REVIEW_API_VERSION
                      "\",\"kind\":\"AdmissionReview\",\"response\":{\"uid\":");
    buffer_add_json_text(&text, request->uid);
    buffer_add(&text, decision->allowed ? ",\"allowed\":true" : ",\"allowed\":false");
    if (!decision->allowed) {
        /* With 403, kubectl shows the message. With 422 it would show only `details`. */
        buffer_add(&text, ",\"status\":{\"status\":\"Failure\",\"code\":403,\"reason\":"
                          "\"Forbidden\",\"message\":");
        buffer_add_json_text(&text, word_refusal(decision, request->facts.namespace));
        buffer_add(&text, "}");
    } else if (decision->patch.changes.count) {
        buffer_add(&text, ",\"patchType\":\"JSONPatch\",\"patch\":\"");
        buffer_add(&text, base64_encode(write_patch(policy, &decision->patch)));
        buffer_add(&text, "\"");
    }
    if (decision->warnings.count) {
        buffer_add(&text, ",\"warnings\":");
        buffer_add_json(&text, texts_to_json(&decision->warnings), NULL);
    }
    add_audit_annotations(&text, decision);
    buffer_add(&text, "}}");
    return buffer_text(&text);
}
