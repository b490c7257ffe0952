#include "k8s/claim.h"

#include "base/arena.h"
#include "base/text.h"
#include "codec/json.h"
#include "k8s/fields.h"

/* clang-format off */
#define CHOICE_FIELDS \
    FIELD("deviceClassName", TEXT), FIELD("allocationMode", TEXT), FIELD("count", INTEGER), \
    FIELD("adminAccess", BOOL), FIELD_OF("tolerations", OBJECTS, FIELDS(FIELD("key", TEXT)))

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
static void add_choice(struct claim *claim, struct list *choices, const json_t *json,
                       const char *path)
{
    if (member_true(json, "adminAccess"))
        list_add(&claim->admin_access, text_format("%s.adminAccess", path));
    JSON_EACH (toleration, member(json, "tolerations"))
        if (!*member_text(toleration, "key"))
            list_add(&claim->any_tolerations,
                     text_format("%s.tolerations[%zu]", path, toleration_at));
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
        const char *path = text_format("%s[%zu]", claim->field, request_at);
        add_choice(claim, choices, request, path);
        add_choice(claim, choices, member(request, "exactly"), text_format("%s.exactly", path));
        JSON_EACH (choice, member(request, "firstAvailable"))
            add_choice(claim, choices, choice,
                       text_format("%s.firstAvailable[%zu]", path, choice_at));
        if (choices->count == 0) {
            error_set(error, "%s names no deviceClassName", path);
            return NULL;
        }
        list_add(&claim->requests, choices);
    }
    return claim;
}
