#include "inventory/discovery.h"

#include "codec/json.h"

/* What is not served is an empty answer. */
static const json_t *ask(struct discovery *discovery, const char *path, struct error *error)
{
    const json_t *answer = map_get(&discovery->answers, path);
    if (answer)
        return answer;
    if (kube_ask(discovery->kube, &(struct kube_request){"GET", path, "application/json"}, NULL,
                 error))
        answer = kube_read(discovery->kube, EOF, error);
    else if (kube_status(discovery->kube) == KUBE_NOT_FOUND)
        answer = json_object();
    if (answer)
        map_put(&discovery->answers, path, answer);
    return answer;
}

static struct map versions_of(const json_t *groups, const char *name)
{
    struct map versions = {0};
    JSON_EACH (group, member(groups, "groups")) {
        if (!text_is(member_text(group, "name"), name))
            continue;
        set_add(&versions, member_text(member(group, "preferredVersion"), "groupVersion"));
        JSON_EACH (version, member(group, "versions"))
            set_add(&versions, member_text(version, "groupVersion"));
    }
    return versions;
}

bool discovery_find(struct discovery *discovery, const char *group, const char *kind,
                    struct resource *resource, struct error *error)
{
    *resource = (struct resource){0};
    const json_t *groups = ask(discovery, "/apis", error);
    struct map versions = versions_of(groups, group);
    LIST_EACH (const char, version, &versions.values) {
        const json_t *served = ask(discovery, text_format("/apis/%s", version), error);
        if (!served)
            return false;
        JSON_EACH (each, member(served, "resources")) {
            const char *plural = member_text(each, "name");
            if (text_is(member_text(each, "kind"), kind) && !strchr(plural, '/')) {
                *resource = (struct resource){version, plural, member_true(each, "namespaced")};
                return true;
            }
        }
    }
    return groups != NULL;
}
