/* Makes the accounts that profiles assign, and on OpenShift binds some to the privileged SCC. */
#include "base/arena.h"
#include "base/glob.h"
#include "codec/json.h"
#include "control/task.h"

#define RESYNC_SECONDS 300
#define RBAC_GROUP "rbac.authorization.k8s.io"
#define SCC_ROLE "system:openshift:scc:privileged"

enum presence { UNKNOWN, ABSENT, OURS, THE_CHARTS, FOREIGN };

/* One name, in every namespace. */
struct account {
    const char *name;
    bool gets_scc;
    bool listed;
    json_t *presence; /* by namespace */
};

struct run {
    struct pass *pass;
    struct map accounts; /* struct account, by name */
    struct map wanted;   /* a list of struct account for each namespace */
    struct map granted;  /* likewise, those of them that are due the SCC */
    json_t *bindings;    /* by namespace */
    json_t *owners;      /* the ownerReferences of a binding, or NULL */
};

static const struct kube_target namespaces = {"v1", "namespaces", .metadata_only = true};

/* By name, because RBAC can then hold the writer to that name. */
static struct kube_target accounts_named(const char *name)
{
    return (struct kube_target){"v1", "serviceaccounts", .metadata_only = true,
                                .field_selector = text_format("metadata.name=%s", name)};
}

static const char *binding_name(const struct task_settings *settings)
{
    return text_format("%s-control-scc", settings->name);
}

static struct kube_target all_bindings(const struct task_settings *settings)
{
    return (struct kube_target){RBAC_GROUP "/v1", "rolebindings",
                                .field_selector =
                                    text_format("metadata.name=%s", binding_name(settings))};
}

static struct map assigned_accounts(const struct task_settings *settings,
                                    const struct policy *policy)
{
    struct map accounts = {0};
    LIST_EACH (const struct profile, profile, &policy->profiles) {
        struct account *account = ARENA_NEW(struct account);
        *account = (struct account){profile->account, .presence = json_object()};
        LIST_EACH (const char, name, &settings->scc_accounts)
            account->gets_scc |= text_is(name, account->name);
        if (*account->name && !text_is(account->name, "default"))
            map_add(&accounts, account->name, account);
    }
    return accounts;
}

/* Whether a grant gives the account something for which a pod needs the privileged SCC. */
static bool is_granted(struct pass *pass, const uint8_t *places, const char *account)
{
    rule_set needs_scc = rule_set_named("privileged") | rule_set_named("baseline");
    LIST_EACH (const struct grant, grant, &pass->policy->grants)
        if (places[grant->namespaces->number] == INSIDE && (grant->allowed & needs_scc) &&
            !grant_has_expired(grant, pass->now) && glob_match_any(&grant->accounts, account)) {
            pass_again_at(pass, grant->expiry);
            return true;
        }
    return false;
}

static void keep_namespace(void *context, json_t *object)
{
    struct run *run = context;
    const struct policy *policy = run->pass->policy;
    const json_t *metadata = member(object, "metadata");
    const char *name = kube_name(object);
    if (member(metadata, "deletionTimestamp") || text_is(name, run->pass->settings->namespace))
        return;
    const json_t *labels = member(metadata, "labels");
    const uint8_t *places = namespaces_place(&policy->sets, name, labels ? labels : json_object());
    if (places[policy->exempt_namespaces->number] != OUTSIDE)
        return;
    LIST_EACH (const struct account, account, &run->accounts.values) {
        bool assigned = false;
        LIST_EACH (const struct profile, profile, &policy->profiles)
            assigned |= text_is(profile->account, account->name) &&
                        places[profile->namespaces->number] == INSIDE;
        if (assigned)
            list_add(map_list(&run->wanted, name), account);
        if (assigned && account->gets_scc && is_granted(run->pass, places, account->name))
            list_add(map_list(&run->granted, name), account);
    }
}

static void keep_account(void *context, json_t *object)
{
    struct account *account = context;
    const char *application =
        member_text(member(member(object, "metadata"), "labels"), "app.kubernetes.io/name");
    enum presence presence = is_managed(object)                ? OURS
                             : text_is(application, "gpugate") ? THE_CHARTS
                                                               : FOREIGN;
    json_object_set_new(account->presence, kube_namespace(object), json_integer(presence));
}

static void keep_binding(void *context, json_t *object)
{
    json_object_set_new(context, kube_namespace(object), json_deep_copy(object));
}

static enum presence presence_in(const struct account *account, const char *namespace)
{
    const json_t *presence = member(account->presence, namespace);
    return presence          ? (enum presence)json_integer_value(presence)
           : account->listed ? ABSENT
                             : UNKNOWN;
}

static json_t *new_metadata(const char *name)
{
    return json_pack("{sss{ss}}", "name", name, "labels", MANAGED_BY_LABEL, MANAGED_BY);
}

static void make_account(struct pass *pass, struct account *account, const char *namespace)
{
    struct kube_target target = {"v1", "serviceaccounts", namespace, account->name};
    json_t *object = json_pack("{so}", "metadata", new_metadata(account->name));
    if (pass_record(pass, kube_create(pass->kube, &target, object, &pass->error), "account made",
                    &target))
        json_object_set_new(account->presence, namespace, json_integer(OURS));
}

/* NULL if that depends on an account that could not be looked up. */
static json_t *subjects_for(const struct run *run, const char *namespace)
{
    json_t *subjects = json_array();
    const struct list *granted = map_get(&run->granted, namespace);
    LIST_EACH (const struct account, account, granted ? granted : &(struct list){0}) {
        if (presence_in(account, namespace) == UNKNOWN)
            return NULL;
        if (presence_in(account, namespace) == OURS)
            json_array_append_new(subjects, json_pack("{ssssss}", "kind", "ServiceAccount", "name",
                                                      account->name, "namespace", namespace));
    }
    return subjects;
}

static json_t *scc_role(void)
{
    return json_pack("{ssssss}", "apiGroup", RBAC_GROUP, "kind", "ClusterRole", "name", SCC_ROLE);
}

/* A binding is never edited, only deleted and made again, so the writer needs no right to. */
static void revoke_if_stale(struct run *run, const char *namespace)
{
    struct pass *pass = run->pass;
    const json_t *binding = member(run->bindings, namespace);
    json_t *subjects = subjects_for(run, namespace);
    struct kube_target target = {RBAC_GROUP "/v1", "rolebindings", namespace, kube_name(binding)};
    if (!is_managed(binding)) {
        pass_note(pass, LOG_WARN,
                  text_format("the RoleBinding %s/%s is not gpugate's, so it is left alone",
                              namespace, target.name));
        return;
    }
    if (!subjects || (json_equal(member(binding, "subjects"), subjects) &&
                      json_equal(member(binding, "roleRef"), scc_role())))
        return;
    if (pass_record(pass, kube_delete(pass->kube, &target, binding, &pass->error),
                    "SCC binding deleted", &target))
        json_object_set_new(run->bindings, namespace, json_null());
}

static void bind_if_due(struct run *run, const char *namespace)
{
    struct pass *pass = run->pass;
    json_t *subjects = subjects_for(run, namespace);
    if (json_array_size(subjects) == 0 || member(run->bindings, namespace))
        return;
    struct kube_target target = {RBAC_GROUP "/v1", "rolebindings", namespace,
                                 binding_name(pass->settings)};
    json_t *metadata = new_metadata(target.name);
    if (run->owners)
        json_object_set(metadata, "ownerReferences", run->owners);
    json_t *binding =
        json_pack("{sososo}", "metadata", metadata, "roleRef", scc_role(), "subjects", subjects);
    pass_record(pass, kube_create(pass->kube, &target, binding, &pass->error), "SCC binding made",
                &target);
}

/* The chart has a ClusterRole of the bindings' name for as long as it wants any. With that as their
 * owner, Kubernetes deletes them when the release or this task goes, and no writer is left to. */
static bool read_bindings(struct run *run)
{
    struct pass *pass = run->pass;
    struct kube_target target = {RBAC_GROUP "/v1", "clusterroles",
                                 .name = binding_name(pass->settings), .metadata_only = true};
    const json_t *role = kube_get(pass->kube, &target, &pass->error);
    if (role)
        run->owners =
            json_pack("[{ssssssss}]", "apiVersion", target.api_version, "kind", "ClusterRole",
                      "name", target.name, "uid", member_text(member(role, "metadata"), "uid"));
    else if (kube_status(pass->kube) != KUBE_NOT_FOUND)
        return false;
    target = all_bindings(pass->settings);
    return kube_collect(pass->kube, &target, keep_binding, run->bindings, &pass->error);
}

static void write_metrics(struct prometheus_page *page, const size_t *counts)
{
    prometheus_begin(page, "gpugate_control_accounts", "gauge",
                     "Accounts that profiles assign, by who made them.");
    prometheus_sample(page, "{state=\"ours\"}", (double)(counts[OURS] + counts[THE_CHARTS]));
    prometheus_sample(page, "{state=\"foreign\"}", (double)counts[FOREIGN]);
    prometheus_sample(page, "{state=\"missing\"}", (double)counts[ABSENT]);
}

static bool run_pass(struct pass *pass)
{
    struct run run = {pass, assigned_accounts(pass->settings, pass->policy),
                      .bindings = json_object()};
    pass->next_in = RESYNC_SECONDS;
    if (!kube_collect(pass->kube, &namespaces, keep_namespace, &run, &pass->error) ||
        (pass->settings->scc_accounts.count > 0 && !read_bindings(&run)))
        return false;

    /* An account that cannot be listed must not keep a binding from being revoked. */
    struct error unlisted = {""};
    LIST_EACH (struct account, account, &run.accounts.values) {
        struct kube_target target = accounts_named(account->name);
        account->listed = kube_collect(pass->kube, &target, keep_account, account, &pass->error);
        unlisted = account->listed ? unlisted : pass->error;
    }
    MEMBER_EACH (namespace, binding, run.bindings)
        revoke_if_stale(&run, namespace);

    size_t counts[FOREIGN + 1] = {0};
    struct list names = map_sorted_keys(&run.wanted);
    LIST_EACH (const char, namespace, &names) {
        LIST_EACH (struct account, account, map_get(&run.wanted, namespace)) {
            if (presence_in(account, namespace) == ABSENT)
                make_account(pass, account, namespace);
            else if (presence_in(account, namespace) == FOREIGN)
                pass_note(pass, account->gets_scc ? LOG_WARN : LOG_INFO,
                          text_format("the account %s/%s is not gpugate's, so it is left alone%s",
                                      namespace, account->name,
                                      account->gets_scc ? " and not bound to the SCC" : ""));
            counts[presence_in(account, namespace)]++;
        }
        bind_if_due(&run, namespace);
    }
    write_metrics(&pass->metrics, counts);
    pass->error = unlisted;
    return !*unlisted.text;
}

static struct list follows(const struct task_settings *settings, const struct policy *policy)
{
    struct list targets = {0};
    struct map accounts = assigned_accounts(settings, policy);
    list_add(&targets, &namespaces);
    LIST_EACH (const struct account, account, &accounts.values)
        list_add(&targets, target_copy(accounts_named(account->name)));
    if (settings->scc_accounts.count > 0)
        list_add(&targets, target_copy(all_bindings(settings)));
    return targets;
}

const struct task task_accounts = {"accounts", run_pass, follows};
