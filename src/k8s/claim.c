#include "k8s/claim.h"

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"
#include "k8s/fields.h"

/* clang-format off */
#define CHOICE_FIELDS \
    FIELD("deviceClassName", TEXT), FIELD("allocationMode", TEXT), FIELD("count", INTEGER)

static const struct field spec_fields[] = {
    FIELD_OF("devices", OBJECT, FIELDS(FIELD_OF("requests", OBJECTS, FIELDS(
        CHOICE_FIELDS,
        FIELD_OF("exactly", OBJECT, FIELDS(CHOICE_FIELDS)),
        FIELD_OF("firstAvailable", OBJECTS, FIELDS(CHOICE_FIELDS)))))),
    {0},
};
static const struct field claim_fields[] = {FIELD_OF("spec", OBJECT, spec_fields), {0}};
static const struct field template_fields[] = {FIELD_OF("spec", OBJECT, claim_fields), {0}};
/* clang-format on */

/* A mode that a later Kubernetes adds counts as the most that it could take. */
static void add_choice(struct list *choices, const json_t *json)
{
    const char *mode = member_text(json, "allocationMode");
    json_int_t count = json_integer_value(member(json, "count"));
    if (!*member_text(json, "deviceClassName"))
        return;
    struct claim_choice *choice = ARENA_NEW(struct claim_choice);
    choice->device_class = member_text(json, "deviceClassName");
    choice->count = *mode && !text_is(mode, "ExactCount") ? CLAIM_DEVICES_MAX
                    : count > 0                           ? count
                                                          : 1;
    list_add(choices, choice);
}

const struct claim *claim_read(const struct kind *kind, const json_t *object, struct error *error)
{
    bool is_template = text_is(kind->name, "ResourceClaimTemplate");
    if (!fields_check(is_template ? template_fields : claim_fields, object, error))
        return NULL;
    const json_t *spec = member(is_template ? member(object, "spec") : object, "spec");
    if (!spec) {
        error_set(error, "%s is missing", is_template ? "spec.spec" : "spec");
        return NULL;
    }
    struct claim *claim = ARENA_NEW(struct claim);
    claim->field = is_template ? "spec.spec.devices.requests" : "spec.devices.requests";
    JSON_EACH (request, member(member(spec, "devices"), "requests")) {
        struct list *choices = ARENA_NEW(struct list);
        add_choice(choices, request);
        add_choice(choices, member(request, "exactly"));
        JSON_EACH (choice, member(request, "firstAvailable"))
            add_choice(choices, choice);
        if (choices->count == 0) {
            error_set(error, "%s[%zu] names no deviceClassName", claim->field, request_at);
            return NULL;
        }
        list_add(&claim->requests, choices);
    }
    return claim;
}
