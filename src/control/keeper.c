#include "control/keeper.h"

#include "base/clock.h"
#include "codec/json.h"
#include "k8s/pod.h"

#define UNPROCESSABLE 422

static struct kube_target collection_of(const struct kept_kind *kind, const char *name)
{
    return (struct kube_target){kind->api_version, kind->resource,
                                .field_selector =
                                    name ? text_format("metadata.name=%s", name) : NULL,
                                .metadata_only = !*kind->fields};
}

const struct followed *keeper_followed(const struct kept_kind *kind, const char *name)
{
    struct followed *followed = followed_new(collection_of(kind, name));
    followed->is_kept = true;
    return followed;
}

static const char *key_of(const char *namespace, const char *name)
{
    return text_format("%s/%s", namespace, name);
}

struct kept *keeper_entry(struct keeper *keeper, const char *namespace, const char *name)
{
    const char *key = key_of(namespace, name);
    struct kept *kept = map_get(&keeper->kept, key);
    if (!kept) {
        struct arena *own = arena_switch(keeper->pass->arena);
        kept = ARENA_NEW(struct kept);
        *kept = (struct kept){text_format("%s", namespace), text_format("%s", name)};
        map_put(&keeper->kept, key, kept);
        arena_switch(own);
    }
    return kept;
}

static enum presence presence_of(const struct keeper *keeper, const json_t *metadata)
{
    const json_t *labels = member(metadata, "labels");
    if (!text_is(member_text(labels, MANAGED_BY_LABEL), MANAGED_BY))
        return text_is(member_text(labels, "app.kubernetes.io/name"), "gpugate") ? THE_CHARTS
                                                                                 : FOREIGN;
    JSON_EACH (owner, member(metadata, "ownerReferences"))
        if (keeper->owner && text_is(member_text(owner, "kind"), "ClusterRole") &&
            !text_is(member_text(owner, "name"), keeper->owner))
            return FOREIGN;
    return OURS;
}

static bool is_current(const struct keeper *keeper, const struct kept *kept, const json_t *object)
{
    const struct kept_kind *kind = keeper->kind;
    if (!kept->source ||
        (keeper->owners &&
         !json_equal(member(member(object, "metadata"), "ownerReferences"), keeper->owners)))
        return false;
    const json_t *wanted = kind->build(kind, kept);
    for (const char *const *field = kind->fields; *field; field++)
        if (!json_equal(member(wanted, *field), member(object, *field)))
            return false;
    return true;
}

static void take_object(void *context, json_t *object)
{
    struct keeper *keeper = context;
    const char *namespace = object_namespace(object), *name = kube_name(object);

    /* Some servers ignore a field selector. */
    if (keeper->name ? !text_is(name, keeper->name)
                     : !map_get(&keeper->kept, key_of(namespace, name)))
        return;
    json_t *metadata = member(object, "metadata");
    struct kept *kept = keeper_entry(keeper, namespace, name);
    kept->presence = presence_of(keeper, metadata);
    if (kept->presence == OURS && kept->source && keeper->see) {
        struct arena *own = arena_switch(keeper->pass->arena);
        keeper->see(kept, object);
        arena_switch(own);
    }
    if (kept->presence != OURS || !*keeper->kind->fields || member(metadata, "deletionTimestamp") ||
        is_current(keeper, kept, object))
        return;
    json_object_del(metadata, "managedFields");
    struct arena *own = arena_switch(keeper->pass->arena);
    kept->stale = json_deep_copy(metadata);
    arena_switch(own);
}

/* A writer that is run by hand may have no such role, or no right to read one. */
static bool read_owner(struct keeper *keeper)
{
    struct pass *pass = keeper->pass;
    struct kube_target target = {RBAC_GROUP "/v1", "clusterroles", .name = keeper->owner,
                                 .metadata_only = true};
    const json_t *role = kube_get(pass->kube, &target, &pass->error);
    if (role)
        keeper->owners =
            json_pack("[{ssssssss}]", "apiVersion", target.api_version, "kind", "ClusterRole",
                      "name", target.name, "uid", member_text(member(role, "metadata"), "uid"));
    return role || kube_status(pass->kube) == KUBE_NOT_FOUND ||
           kube_status(pass->kube) == KUBE_FORBIDDEN;
}

bool keeper_read(struct keeper *keeper)
{
    struct kube_target all = collection_of(keeper->kind, keeper->name);
    return (!keeper->owner || read_owner(keeper)) &&
           kube_list(keeper->pass->kube, &all, take_object, keeper, &keeper->pass->error);
}

static void await_turn(struct pass *pass)
{
    double wait = pass->last_write + 1.0 / KEEPER_WRITES_PER_SECOND - clock_seconds();
    if (wait > 0)
        kube_pause(pass->kube, wait + 0.001); /* it counts whole milliseconds */
    pass->last_write = clock_seconds();
}

static struct kube_target target_of(const struct keeper *keeper, const struct kept *kept)
{
    return (struct kube_target){keeper->kind->api_version, keeper->kind->resource, kept->namespace,
                                kept->name};
}

static void delete_object(struct keeper *keeper, struct kept *kept)
{
    struct pass *pass = keeper->pass;
    struct kube_target target = target_of(keeper, kept);
    await_turn(pass);
    bool deleted =
        kube_delete(pass->kube, &target, json_pack("{sO}", "metadata", kept->stale), &pass->error);
    if (pass_record(pass, deleted, text_format("%s deleted", keeper->kind->noun), &target))
        kept->presence = ABSENT;
    kept->stale = NULL;
}

/* What others have added to the metadata of a stale one stays. */
static bool send_object(struct keeper *keeper, const struct kept *kept)
{
    struct pass *pass = keeper->pass;
    struct kube_target target = target_of(keeper, kept);
    await_turn(pass);
    struct arena_mark mark = arena_mark();
    json_t *object = keeper->kind->build ? keeper->kind->build(keeper->kind, kept) : json_object();
    json_t *metadata = kept->stale ? json_deep_copy(kept->stale)
                                   : json_pack("{sss{ss}}", "name", kept->name, "labels",
                                               MANAGED_BY_LABEL, MANAGED_BY);
    if (keeper->owners)
        json_object_set(metadata, "ownerReferences", keeper->owners);
    json_object_set(object, "metadata", metadata);
    bool sent = (kept->stale ? kube_replace : kube_create)(pass->kube, &target, object,
                                                           &pass->error) != NULL;
    arena_rewind(mark);
    return sent;
}

static void write_object(struct keeper *keeper, struct kept *kept)
{
    struct pass *pass = keeper->pass;
    struct kube_target target = target_of(keeper, kept);
    bool written = send_object(keeper, kept);

    /* It differs in a field that cannot be changed, such as a quota's scopes. */
    if (!written && kept->stale && kube_status(pass->kube) == UNPROCESSABLE &&
        strstr(pass->error.text, "field is immutable")) {
        delete_object(keeper, kept);
        if (kept->presence != ABSENT)
            return;
        written = send_object(keeper, kept);
    }
    if (pass_record(pass, written,
                    text_format("%s %s", keeper->kind->noun, kept->stale ? "updated" : "made"),
                    &target))
        kept->presence = OURS;
}

bool keeper_mend(struct keeper *keeper)
{
    struct pass *pass = keeper->pass;
    LIST_EACH (struct kept, kept, &keeper->kept.values) {
        if (kept->stale && (!kept->source || keeper->kind->is_never_edited))
            delete_object(keeper, kept);
        if (!kube_status(pass->kube))
            return false;
    }
    LIST_EACH (struct kept, kept, &keeper->kept.values) {
        if (kept->source && kept->presence == FOREIGN)
            pass_note(pass, kept->loss ? LOG_WARN : LOG_INFO,
                      text_format("the %s %s/%s is not gpugate's, so it is left alone%s",
                                  keeper->kind->noun, kept->namespace, kept->name,
                                  kept->loss ? kept->loss : ""));
        else if (kept->source && (kept->stale || kept->presence == ABSENT))
            write_object(keeper, kept);
        if (!kube_status(pass->kube))
            return false;
    }
    return true;
}

void keeper_write_metric(const struct keeper *keeper, const char *name, const char *help)
{
    struct prometheus_page *page = &keeper->pass->metrics;
    size_t counts[FOREIGN + 1] = {0};
    LIST_EACH (const struct kept, kept, &keeper->kept.values)
        counts[kept->presence] += kept->source != NULL;
    prometheus_begin(page, name, "gauge", help);
    prometheus_sample(page, "{state=\"ours\"}", (double)(counts[OURS] + counts[THE_CHARTS]));
    prometheus_sample(page, "{state=\"foreign\"}", (double)counts[FOREIGN]);
    prometheus_sample(page, "{state=\"missing\"}", (double)counts[ABSENT]);
}
