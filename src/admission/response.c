#include "admission/response.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "engine/wording.h"

#define AUDIT_VALUE_MAX KIB

static void add_patch(json_t *response, const json_t *operations)
{
    const char *patch = json_to_line(operations);
    size_t length = strlen(patch);
    char *encoded = arena_alloc((length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)patch, (int)length);
    member_set_text(response, "patchType", "JSONPatch");
    json_object_set_new_nocheck(response, "patch", json_string_nocheck(encoded));
}

static void add_names(json_t *annotations, const char *key, const struct list *names)
{
    if (names->count)
        member_set_text(annotations, key, text_escape(text_join(names, ","), AUDIT_VALUE_MAX));
}

static json_t *audit_annotations(const struct decision *decision)
{
    struct map violations = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        set_add(&violations,
                text_format("%s=%s", rule_names[violation->rule], mode_names[violation->mode]));

    json_t *annotations = json_object();
    add_names(annotations, "profiles", &decision->profiles);
    add_names(annotations, "skipped", &decision->skipped);
    add_names(annotations, "grants", &decision->grants.values);
    add_names(annotations, "violations", &violations.values);
    if (decision->exempt)
        member_set_text(annotations, "exempt", decision->exempt);
    return annotations;
}

const char *response_write(const struct request *request, const struct decision *decision)
{
    json_t *response = json_object();
    member_set_text(response, "uid", request->uid);
    json_object_set_new_nocheck(response, "allowed", json_boolean(decision->allowed));
    if (!decision->allowed) {
        /* With 403, kubectl shows the message. With 422 it would show only `details`. */
        json_t *status =
            json_pack("{sssiss}", "status", "Failure", "code", 403, "reason", "Forbidden");
        member_set_text(status, "message", word_refusal(decision, request->facts.namespace));
        json_object_set_new_nocheck(response, "status", status);
    } else if (decision->patch.changes.count) {
        add_patch(response, patch_to_json(&decision->patch));
    }
    if (decision->warnings.count)
        json_object_set_new_nocheck(response, "warnings", texts_to_json(&decision->warnings));
    json_t *annotations = audit_annotations(decision);
    if (json_object_size(annotations))
        json_object_set_new_nocheck(response, "auditAnnotations", annotations);

    json_t *review = json_object();
    member_set_text(review, "apiVersion", request->api_version);
    member_set_text(review, "kind", "AdmissionReview");
    json_object_set_new_nocheck(review, "response", response);
    return json_to_line(review);
}
