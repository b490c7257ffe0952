#include "admission/request.h"

#include "base/text.h"
#include "codec/json.h"

/* clang-format off */
#define REQUEST_FIELDS \
    FIELD("uid", TEXT), \
    FIELD_OF("kind", OBJECT, FIELDS(FIELD("group", TEXT), FIELD("kind", TEXT))), \
    FIELD("operation", TEXT), \
    FIELD("subResource", TEXT), \
    FIELD("namespace", TEXT), \
    FIELD("name", TEXT), \
    FIELD("dryRun", BOOL), \
    FIELD_OF("userInfo", OBJECT, FIELDS(FIELD("username", TEXT), FIELD("groups", TEXTS)))

const struct field review_fields[] = {
    FIELD("apiVersion", TEXT),
    FIELD("kind", TEXT),
    FIELD_OF("request", OBJECT, FIELDS(
        REQUEST_FIELDS,
        FIELD_OF("object", OBJECT, pod_fields),
        FIELD_OF("oldObject", OBJECT, pod_fields))),
    {0},
};

const struct field envelope_fields[] = {
    FIELD("apiVersion", TEXT),
    FIELD("kind", TEXT),
    FIELD_OF("request", OBJECT, FIELDS(REQUEST_FIELDS)),
    {0},
};
/* clang-format on */

bool request_read(const json_t *review, struct request *request, struct error *error)
{
    const char *api_version = member_text(review, "apiVersion");
    const json_t *json = member(review, "request");
    if (!text_is(member_text(review, "kind"), "AdmissionReview"))
        return error_set(error, "the body is no review: not an object of kind AdmissionReview");
    if (!text_is(api_version, REVIEW_API_VERSION))
        return error_set(error, "apiVersion must be " REVIEW_API_VERSION ", not %s",
                         text_quote(api_version));
    if (!json_is_object(json))
        return error_set(error, "the review has no request");
    if (!*member_text(json, "uid"))
        return error_set(error, "the review's request has no uid");

    const json_t *user = member(json, "userInfo");
    *request = (struct request){
        .uid = member_text(json, "uid"),
        .operation = member_text(json, "operation"),
        .subresource = member_text(json, "subResource"),
        .facts.namespace = member_text(json, "namespace"),
        .name = member_text(json, "name"),
        .group = member_text(member(json, "kind"), "group"),
        .kind_name = member_text(member(json, "kind"), "kind"),
        .facts.user = member_text(user, "username"),
        .facts.is_dry_run = member_true(json, "dryRun"),
        .object = member(json, "object"),
        .old_object = member(json, "oldObject"),
    };
    request->kind = kind_find(NULL, request->group, request->kind_name);
    if (!fields_check(envelope_fields, review, error)) {
        request->fault = text_format("%s", error->text);
        return true;
    }
    JSON_EACH (group, member(user, "groups"))
        list_add(&request->facts.groups, json_string_value(group));
    return true;
}
