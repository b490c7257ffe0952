#include "api/request.h"

#include <curl/curl.h>
#include <string.h>

#include "base/arena.h"
#include "codec/json.h"
#include "codec/json_scan.h"

/* Three times what the API server takes in one request. */
#define OBJECT_SIZE_MAX (9 * MIB)

struct escaping {
    struct buffer *url;
    char *escaped;
};

static void add_escaped_text(void *context)
{
    struct escaping *escaping = context;
    buffer_add(escaping->url, escaping->escaped);
}

static void free_escaped_text(void *context)
{
    curl_free(((struct escaping *)context)->escaped);
}

static void add_escaped(struct buffer *url, const char *before, const char *text)
{
    buffer_add(url, before);
    struct escaping escaping = {url, curl_easy_escape(NULL, text, 0)};
    if (!escaping.escaped)
        arena_abandon(ARENA_BUSY);
    arena_guard(add_escaped_text, free_escaped_text, &escaping);
}

/* Escaping is not enough: the server decodes the path before it splits it. */
static bool add_name(struct buffer *url, const char *before, const char *name, struct error *error)
{
    if (!name)
        return true;
    if (!*name || text_is(name, ".") || text_is(name, "..") || strpbrk(name, "/%"))
        return error_set(error, "%s cannot be the name of an object", text_quote(name));
    add_escaped(url, before, name);
    return true;
}

static void add_parameter(struct buffer *url, const char *key, const char *value)
{
    if (value)
        add_escaped(url, text_format("%c%s=", strchr(buffer_text(url), '?') ? '&' : '?', key),
                    value);
}

const char *kube_path(const struct kube_target *target, const char *const *query,
                      struct error *error)
{
    struct buffer url = {0};
    buffer_format(&url, "/%s/%s", strchr(target->api_version, '/') ? "apis" : "api",
                  target->api_version);
    if (!add_name(&url, "/namespaces/", target->namespace, error) ||
        !add_name(&url, "/", target->resource, error) || !add_name(&url, "/", target->name, error))
        return NULL;
    add_parameter(&url, "labelSelector", target->label_selector);
    add_parameter(&url, "fieldSelector", target->field_selector);
    for (; query && *query; query += 2)
        add_parameter(&url, query[0], query[1]);
    return buffer_text(&url);
}

const char *kube_accept(const struct kube_target *target, bool list)
{
    if (!target->metadata_only)
        return "application/json";
    return text_format("application/json;as=PartialObjectMetadata%s;g=meta.k8s.io;v=v1,"
                       "application/json",
                       list ? "List" : "");
}

json_t *kube_read(struct kube *kube, int end, struct error *error)
{
    struct buffer text = {0};
    for (int byte; text.length <= OBJECT_SIZE_MAX &&
                   (byte = getc_unlocked(kube_body(kube))) != EOF && byte != end;)
        buffer_append(&text, &(char){(char)byte}, 1);
    *error->text = '\0';
    if (text.length > OBJECT_SIZE_MAX) {
        error_set(error, "an answer is larger than the limit of %zu MiB", OBJECT_SIZE_MAX / MIB);
        return NULL;
    }
    if (feof(kube_body(kube)) && (!kube_intact(kube, error) || (text.length == 0 && end != EOF)))
        return NULL;
    json_t *value =
        json_scan(&(struct json_scan){buffer_text(&text), text.length, .as_kubectl = true});
    if (!json_is_object(value)) {
        error_set(error, "the answer is not the API's: %s", text_quote(buffer_text(&text)));
        return NULL;
    }
    return value;
}

bool kube_ask(struct kube *kube, const struct kube_request *request, json_t **status,
              struct error *error)
{
    if (!kube_send(kube, request, error))
        return false;
    int code = kube_status(kube);
    if (code >= 200 && code < 300)
        return true;
    json_t *body = kube_read(kube, EOF, error);
    if (status)
        *status = body;
    if (body)
        error_set(error, "%s", member_text(body, "message"));
    return error_prefix(error, "%s %.*s: status %d: ", request->method,
                        (int)strcspn(request->path, "?"), request->path, code);
}
