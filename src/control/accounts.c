/* Makes the accounts that profiles assign, and on OpenShift binds some to the privileged SCC. */
#include "base/glob.h"
#include "codec/json.h"
#include "control/keeper.h"

#define RESYNC_SECONDS 300
#define SCC_ROLE "system:openshift:scc:privileged"

struct run {
    struct keeper accounts;
    struct list granted; /* struct kept: the accounts that are due the SCC */
    struct map scc_names;
};

/* The source of a binding is a list of accounts. */
static json_t *build_binding(const struct kept_kind *kind, const struct kept *binding)
{
    (void)kind;
    json_t *subjects = json_array();
    LIST_EACH (const struct kept, account, binding->source)
        json_array_append_new(subjects, json_pack("{ssssss}", "kind", "ServiceAccount", "name",
                                                  account->name, "namespace", account->namespace));
    return json_pack("{s{ssssss}so}", "roleRef", "apiGroup", RBAC_GROUP, "kind", "ClusterRole",
                     "name", SCC_ROLE, "subjects", subjects);
}

static const struct kept_kind account_kind = {"account", "v1", "serviceaccounts"};
static const struct kept_kind binding_kind = {"SCC binding",  RBAC_GROUP "/v1",
                                              "rolebindings", {"roleRef", "subjects"},
                                              build_binding,  .is_never_edited = true};

/* Whether a grant gives the account something for which a pod needs the privileged SCC. */
static bool is_granted(struct pass *pass, const struct scope *scope, const char *account)
{
    rule_set needs_scc = rule_set_named("privileged") | rule_set_named("baseline");
    struct list grants = scope_grants(scope);
    LIST_EACH (const struct grant, grant, &grants)
        if (scope_membership(scope, grant->namespaces) == INSIDE && (grant->allowed & needs_scc) &&
            !grant_has_expired(grant, pass->now) && glob_match_any(&grant->accounts, account)) {
            pass_again_at(pass, grant->expiry);
            return true;
        }
    return false;
}

static void want_accounts(void *context, struct scope *scope)
{
    struct run *run = context;
    struct list profiles = scope_profiles(scope);
    LIST_EACH (const struct profile, profile, &profiles) {
        if (scope_membership(scope, profile->namespaces) != INSIDE || !*profile->account ||
            text_is(profile->account, DEFAULT_ACCOUNT))
            continue;
        struct kept *account =
            keeper_entry(&run->accounts, scope->facts->namespace, profile->account);
        if (!account->source && map_get(&run->scc_names, account->name) &&
            is_granted(run->accounts.pass, scope, account->name)) {
            account->loss = " and not bound to the SCC";
            struct arena *own = arena_switch(run->accounts.pass->arena);
            list_add(&run->granted, account);
            arena_switch(own);
        }
        account->source = profile;
    }
}

/* Accounts that cannot be listed must not keep a binding from being revoked. So without them,
 * those that have no grant left are still deleted, and the others stay as they are. */
static bool keep_bindings(const struct run *run, bool knows_accounts)
{
    struct pass *pass = run->accounts.pass;
    if (pass->settings->scc_accounts.count == 0)
        return true;
    const char *name = role_name(pass->settings, "scc");
    struct keeper bindings = {pass, &binding_kind, name, name};
    struct map subjects = {0};
    LIST_EACH (const struct kept, account, &run->granted) {
        if (knows_accounts && account->presence != OURS)
            continue;
        struct kept *binding = keeper_entry(&bindings, account->namespace, name);
        list_add(map_list(&subjects, account->namespace), account);
        binding->source = map_get(&subjects, account->namespace);
        binding->loss = "";
    }
    if (!keeper_read(&bindings))
        return false;
    LIST_EACH (struct kept, binding, &bindings.kept.values)
        if (!knows_accounts && binding->source)
            *binding = (struct kept){binding->namespace, binding->name};
    return keeper_mend(&bindings);
}

/* Bindings are kept twice: a revocation must not wait behind a thousand new accounts. */
static bool run_pass(struct pass *pass)
{
    struct run run = {{pass, &account_kind}};
    LIST_EACH (const char, name, &pass->settings->scc_accounts)
        set_add(&run.scc_names, name);
    pass->next_in = RESYNC_SECONDS;
    if (!pass_visit_namespaces(pass, want_accounts, &run))
        return false;
    if (!keeper_read(&run.accounts)) {
        struct error cause = pass->error;
        keep_bindings(&run, false);
        pass->error = cause;
        return false;
    }
    if (!keep_bindings(&run, true))
        return false;
    size_t writes = pass->writes;
    if (!keeper_mend(&run.accounts) || (pass->writes > writes && !keep_bindings(&run, true)))
        return false;
    keeper_write_metric(&run.accounts, "gpugate_control_accounts",
                        "Accounts that profiles assign, by who made them.");
    return true;
}

static struct list follows(const struct task_settings *settings)
{
    struct list targets = {0};
    list_add(&targets, followed_new(all_namespaces));
    list_add(&targets, keeper_followed(&account_kind, NULL));
    if (settings->scc_accounts.count > 0)
        list_add(&targets, keeper_followed(&binding_kind, role_name(settings, "scc")));
    return targets;
}

const struct task task_accounts = {"accounts", run_pass, follows};
