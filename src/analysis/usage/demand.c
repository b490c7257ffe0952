#include "analysis/usage/demand.h"

#include "analysis/usage/supply.h"
#include "base/glob.h"
#include "base/text.h"
#include "engine/gpu.h"
#include "k8s/claim.h"
#include "k8s/fields.h"
#include "k8s/quantity.h"
#include "k8s/stored.h"

#define HOUR_SECONDS 3600.0

/* Some GPUs of one name. A pod's part may instead, or as well, be a claim. */
struct part {
    struct part *next;
    const char *name; /* a resource or device class; NULL for a claim alone */
    int64_t count;
    struct stock *stock; /* NULL while it waits */
    struct held_claim *claim;
    bool is_share;
    bool is_unrequested; /* a fraction, of which the node's resources know nothing */
};

struct held_claim {
    struct usage_namespace *namespace; /* NULL until it is read */
    struct part *parts;
    double hours; /* of the oldest pod that uses it */
    bool is_allocated;
    bool is_awaited;
};

struct held_pod {
    struct usage_namespace *namespace;
    struct part *parts;
    double hours;
    bool waits;
};

/* clang-format off */
static const struct field status_fields[] = {
    FIELD_OF("status", OBJECT, FIELDS(
        FIELD("phase", TEXT),
        FIELD_OF("allocation", OBJECT, FIELDS(FIELD_OF("devices", OBJECT, FIELDS(
            FIELD_OF("results", OBJECTS, FIELDS(
                FIELD("request", TEXT), FIELD("driver", TEXT), FIELD("pool", TEXT),
                FIELD("device", TEXT), FIELD("adminAccess", BOOL))))))))),
    {0},
};
/* clang-format on */

struct usage_namespace *demand_namespace(struct usage *usage, const char *name)
{
    struct usage_namespace *namespace = map_get(&usage->namespaces, name);
    if (!namespace) {
        map_put(&usage->namespaces, name, namespace = ARENA_NEW(struct usage_namespace));
        namespace->name = namespace->row.group = text_format("%s", name);
        namespace->row.models = json_object();
        namespace->asked = json_object();
    }
    return namespace;
}

void demand_count(json_t *counts, const char *key, int64_t more)
{
    json_t *count = member(counts, key);
    if (count)
        json_integer_set(count, quantity_add(json_integer_value(count), more));
    else
        json_object_set_new(counts, key, json_integer(more));
}

static struct held_claim *claim_named(struct usage *usage, const json_t *user, const char *name)
{
    const char *key = text_format("%s/%s", object_namespace(user), name);
    struct held_claim *claim = map_get(&usage->claims, key);
    struct arena *own = arena_switch(usage->arena);
    if (!claim)
        map_put(&usage->claims, key, claim = ARENA_NEW(struct held_claim));
    arena_switch(own);
    return claim;
}

/* With a node, the part holds that node's resource. */
static void keep_part(struct usage *usage, struct part **parts, struct part part, const char *node)
{
    struct arena *own = arena_switch(usage->arena);
    part.next = *parts;
    part.name = part.name ? set_keep(&usage->texts, part.name) : NULL;
    if (*node)
        part.stock = supply_resource(usage, supply_node(usage, node), part.name);
    *parts = ARENA_NEW(struct part);
    **parts = part;
    arena_switch(own);
}

static double hours_since(const char *time, time_t now)
{
    struct tm start = {0};
    double seconds =
        strptime(time, "%Y-%m-%dT%H:%M:%SZ", &start) ? difftime(now, timegm(&start)) : 0;
    return seconds > 0 ? seconds / HOUR_SECONDS : 0;
}

/* The scheduler may serve a resource by a claim of its own, and they must not both count. */
static struct held_claim *claim_serving(struct usage *usage, const json_t *pod,
                                        const char *resource)
{
    const json_t *served = member(member(pod, "status"), "extendedResourceClaimStatus");
    JSON_EACH (mapping, member(served, "requestMappings"))
        if (text_is(member_text(mapping, "resourceName"), resource))
            return claim_named(usage, pod, member_text(served, "resourceClaimName"));
    return NULL;
}

static void add_resources(struct usage *usage, const struct pod *pod, struct part **parts)
{
    const struct policy *policy = usage->policy;
    const char *node = member_text(pod->spec, "nodeName");
    int64_t fractions = 0;
    POD_EACH_CONTAINER (container, pod)
        fractions = quantity_add(fractions, gpu_shares(policy, pod, container));
    struct list amounts = gpu_amounts(policy, pod);
    bool is_share = false;
    LIST_EACH (const struct amount, amount, &amounts)
        is_share |= amount->count > 0 && glob_match_any(&policy->share_resources, amount->name);
    LIST_EACH (const struct amount, amount, &amounts) {
        int64_t shares = !text_is(amount->name, GPU_RESOURCE) ? 0
                         : fractions < amount->count          ? fractions
                                                              : amount->count;
        if (shares)
            keep_part(
                usage, parts,
                (struct part){NULL, amount->name, shares, .is_share = true, .is_unrequested = true},
                node);
        if (amount->is_gpu && amount->count > shares)
            keep_part(usage, parts,
                      (struct part){NULL, amount->name, amount->count - shares,
                                    .claim = claim_serving(usage, pod->json, amount->name),
                                    .is_share = is_share},
                      node);
    }
}

static void add_claims(struct usage *usage, const json_t *pod, const json_t *entries,
                       struct part **parts)
{
    JSON_EACH (entry, entries) {
        const char *name = member_text(entry, "resourceClaimName");
        if (*name)
            keep_part(usage, parts, (struct part){.claim = claim_named(usage, pod, name)}, "");
    }
}

bool usage_add_pod(struct usage *usage, json_t *object, struct error *error)
{
    if (!fields_check(status_fields, object, error))
        return false;
    if (pod_has_finished(object))
        return true;
    const struct pod *pod = pod_read(kind_pod, object, error);
    if (!pod)
        return false;
    const json_t *status = member(object, "status");
    struct held_pod found = {.hours = hours_since(member_text(status, "startTime"), usage->now),
                             .waits = !*member_text(pod->spec, "nodeName")};
    add_resources(usage, pod, &found.parts);
    add_claims(usage, object, member(pod->spec, "resourceClaims"), &found.parts);
    add_claims(usage, object, member(status, "resourceClaimStatuses"), &found.parts);
    if (!found.parts)
        return true;
    struct arena *own = arena_switch(usage->arena);
    found.namespace = demand_namespace(usage, object_namespace(object));
    found.namespace->has_deadlines |= member(pod->spec, "activeDeadlineSeconds") != NULL;
    struct held_pod *kept = ARENA_NEW(struct held_pod);
    *kept = found;
    list_add(&usage->pods, kept);
    arena_switch(own);
    return true;
}

/* The class of each request, and of each choice as "request/choice". */
static struct map classes_by_request(const json_t *claim)
{
    struct map classes = {0};
    JSON_EACH (request, member(member(member(claim, "spec"), "devices"), "requests")) {
        const char *name = member_text(request, "name");
        const json_t *exactly = member(request, "exactly");
        map_put(&classes, name, member_text(exactly ? exactly : request, "deviceClassName"));
        JSON_EACH (choice, member(request, "firstAvailable"))
            map_put(&classes, text_format("%s/%s", name, member_text(choice, "name")),
                    member_text(choice, "deviceClassName"));
    }
    return classes;
}

/* A device with adminAccess is only watched: another claim may hold it meanwhile. */
static void add_results(struct usage *usage, const json_t *object, const json_t *allocation,
                        struct part **parts)
{
    struct map classes = classes_by_request(object);
    JSON_EACH (result, member(member(allocation, "devices"), "results")) {
        const char *driver = member_text(result, "driver");
        const char *class = map_get(&classes, member_text(result, "request"));
        class = class ? class : driver;
        if (member_true(result, "adminAccess") ||
            !(gpu_is_class(usage->policy, class) || gpu_is_class(usage->policy, driver)))
            continue;
        struct arena *own = arena_switch(usage->arena);
        struct stock *device = supply_device(usage, driver, member_text(result, "pool"),
                                             member_text(result, "device"));
        arena_switch(own);
        keep_part(
            usage, parts,
            (struct part){NULL, class, 1, device, .is_share = member(result, "shareID") != NULL},
            "");
    }
}

bool usage_add_claim(struct usage *usage, json_t *object, struct error *error)
{
    const struct claim *spec =
        claim_read(kind_find(NULL, "resource.k8s.io", "ResourceClaim"), object, error);
    if (!spec || !fields_check(status_fields, object, error))
        return false;
    const json_t *allocation = member(member(object, "status"), "allocation");
    struct held_claim *claim = claim_named(usage, object, object_name(object));
    *claim = (struct held_claim){.is_allocated = allocation != NULL};
    add_results(usage, object, allocation, &claim->parts);
    LIST_EACH (const struct list, choices, &spec->requests) {
        const struct claim_choice *first = list_at(choices, 0);
        if (!allocation && gpu_is_class(usage->policy, first->device_class))
            keep_part(usage, &claim->parts, (struct part){NULL, first->device_class, first->count},
                      "");
    }
    struct arena *own = arena_switch(usage->arena);
    claim->namespace = demand_namespace(usage, object_namespace(object));
    arena_switch(own);
    return true;
}

static void count_part(struct usage_namespace *namespace, const struct part *part, double hours)
{
    struct usage_row *row = &namespace->row;
    struct stock *stock = part->stock;
    if (!part->is_unrequested)
        demand_count(namespace->asked, gpu_class_of(part->name), part->count);
    if (!stock) {
        row->waiting = quantity_add(row->waiting, part->count);
        return;
    }
    const char *model = stock->model ? stock->model : part->name;
    enum gpu_form form = part->is_share ? FORM_SHARE
                         : stock->model ? stock->form
                                        : supply_form(part->name);
    row->held[form] = quantity_add(row->held[form], part->count);
    row->gpu_hours += form == FORM_WHOLE ? hours * (double)part->count : 0;
    demand_count(row->models, part->is_share ? supply_shared_model(model) : model, part->count);
    if (!part->is_unrequested)
        stock->held = quantity_add(stock->held, part->count);
}

static void count_pod(const struct held_pod *pod)
{
    bool holds = false;
    for (const struct part *part = pod->parts; part; part = part->next) {
        struct held_claim *claim = part->claim;
        bool is_claimed = claim && claim->is_allocated && claim->parts;
        if (claim) {
            claim->hours = pod->hours > claim->hours ? pod->hours : claim->hours;
            claim->is_awaited |= !part->name;
        }
        if (part->name && !is_claimed)
            count_part(pod->namespace, part, pod->hours);
        holds |= part->name || is_claimed;
    }
    pod->namespace->row.pods += holds && !pod->waits;
}

void demand_settle(struct usage *usage, struct usage_report *report)
{
    LIST_EACH (const struct held_pod, pod, &usage->pods)
        count_pod(pod);
    LIST_EACH (const struct held_claim, claim, &usage->claims.values) {
        report->unread_claims += !claim->namespace;
        if (!claim->namespace || !(claim->is_allocated || claim->is_awaited))
            continue;
        for (const struct part *part = claim->parts; part; part = part->next) {
            count_part(claim->namespace, part, claim->hours);
            claim->namespace->row.claimed += claim->is_allocated;
            report->unread_devices += part->stock && !part->stock->model;
        }
    }
}
