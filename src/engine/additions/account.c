#include "engine/additions/account.h"

#include "engine/scc.h"
#include "engine/vetting.h"

static void set_account(struct edit *edit, const char *account)
{
    if (patch_set_text(edit->patch, edit->spec, "serviceAccountName", account) &&
        member(edit->pod->spec, "serviceAccount"))
        patch_set_text(edit->patch, edit->spec, "serviceAccount", account);
}

/* But for vetting, account_settle has done all there is to do. */
static void apply(struct edit *edit, const struct match *match, json_t *account)
{
    (void)match;
    if (!edit->scope)
        set_account(edit, json_string_value(account));
}

const struct addition addition_account = {apply};

/* Why the pod is better off under `default`, whose grants it may rest on; or NULL. */
static const char *cost_of(struct edit *edit, const struct list *violations, const char *account)
{
    if (scc_needs_own_account(edit->pod))
        return "the pod pins an SCC that the account may not hold";
    const struct violation *lost = NULL;
    LIST_EACH (const struct violation, violation, violations) {
        bool has_now = grants_find(&edit->grants, DEFAULT_ACCOUNT, violation) != NULL;
        if (violation->is_mendable ||
            has_now == (grants_find(&edit->grants, account, violation) != NULL) ||
            !scope_would_enforce(edit->scope, violation->rule))
            continue;
        if (!has_now) /* `default` would not do either, and a profile may mend the rest */
            return NULL;
        lost = lost ? lost : violation;
    }
    return lost ? text_format("the pod would lose its grant for %s", rule_names[lost->rule]) : NULL;
}

/* The API server has filled in the pull secret that OpenShift made for `default`. It fills in the
 * new account's only if the list is empty, and only after the first call. */
static void drop_pull_secret(struct edit *edit, const struct list *matches)
{
    const json_t *secrets = member(edit->pod->spec, "imagePullSecrets");
    if (json_array_size(secrets) != 1 || edit->was_mutated ||
        !text_starts(member_text(json_array_get(secrets, 0), "name"), "default-dockercfg-"))
        return;
    LIST_EACH (const struct match, match, matches)
        if (json_array_size(match->profile->add[ADDITION_PULL_SECRETS]))
            return;
    patch_remove(edit->patch, edit->spec, "imagePullSecrets");
}

/* The API server names the account `default` and mounts its token, unless that account says not to.
 * Then the pod must not gain the token of the account that it is given. A manifest has no token
 * yet, and is told apart by the older field, which the API server fills in too. */
static void keep_token_out(struct edit *edit)
{
    const json_t *spec = edit->pod->spec;
    if (*edit->pod->path || !text_is(member_text(spec, "serviceAccountName"), DEFAULT_ACCOUNT) ||
        !text_is(member_text(spec, "serviceAccount"), DEFAULT_ACCOUNT) ||
        member(spec, "automountServiceAccountToken"))
        return;
    JSON_EACH (volume, member(spec, "volumes"))
        if (text_starts(member_text(volume, "name"), "kube-api-access-"))
            return;
    patch_set(edit->patch, edit->spec, "automountServiceAccountToken", json_false());
}

/* SCC admission judges a pod under `default` before any webhook can replace that account. */
static void warn_of_scc(struct edit *edit, const char *account)
{
    const struct policy *policy = edit->scope->policy;
    if (!edit->is_preview || edit->had_account || node_true(policy->merged, "accountProposals"))
        return;
    const struct violation *need = scc_first_need(policy, edit->pod);
    if (need)
        list_add(&edit->decision->notices,
                 text_format("set serviceAccountName to %s, or OpenShift will reject its pods "
                             "unless a MutatingAdmissionPolicy does so: %s",
                             account, need->problem));
}

static void give(struct edit *edit, const struct profile *profile, const struct list *matches)
{
    edit->account = profile->account;
    if (!(edit->additions & ADDITION_BIT(ADDITION_ACCOUNT)))
        return;
    edit->patch->cause = profile->name;
    warn_of_scc(edit, profile->account);
    keep_token_out(edit);
    set_account(edit, profile->account);
    if (!*edit->pod->path)
        drop_pull_secret(edit, matches);
}

void account_settle(struct edit *edit, const struct list *matches)
{
    struct list violations = {0};
    bool inspected = false;
    bool own_account = !text_is(pod_account(edit->pod), DEFAULT_ACCOUNT);
    LIST_EACH (const struct match, match, matches) {
        const struct profile *profile = match->profile;
        if (!*profile->account)
            continue;
        const char *obstacle = own_account ? "the pod names its own"
                                           : vetting_obstacle(edit, match, profile->account, NULL);
        if (!obstacle && !inspected && grants_may_cover(&edit->grants, DEFAULT_ACCOUNT)) {
            inspected = true;
            violations = rules_inspect((struct inspection){edit->scope, edit->pod, .is_new = true},
                                       scope_rules_to_enforce(edit->scope));
        }
        obstacle = obstacle ? obstacle : cost_of(edit, &violations, profile->account);
        if (obstacle) {
            EDIT_NOTE(edit, "profile \"%s\" does not set the account: %s", profile->name, obstacle);
        } else if (!text_is(profile->account, DEFAULT_ACCOUNT)) {
            give(edit, profile, matches);
        }
        if (!obstacle)
            return;
    }
}
