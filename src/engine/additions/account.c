/* The account decides which grants hold, so it is settled before anything else is added. */
#include "engine/edit.h"

/* The pod's own violations that only a grant of the account `default` keeps from refusing it. */
static struct list granted_violations(struct edit *edit)
{
    struct list violations =
        rules_inspect((struct inspection){edit->scope, edit->pod, .is_new = true},
                      rules_at_least(&edit->scope->settings, MODE_ENFORCE));
    struct list granted = {0};
    LIST_EACH (const struct violation, violation, &violations)
        if (grants_find(&edit->grants, DEFAULT_ACCOUNT, violation))
            list_add(&granted, violation);
    return granted;
}

static const char *cost_of(struct edit *edit, const struct list *granted, const char *account)
{
    LIST_EACH (const struct violation, violation, granted)
        if (!grants_find(&edit->grants, account, violation))
            return text_format("the pod would lose its grant for %s", rule_names[violation->rule]);
    return NULL;
}

static void set_account(struct edit *edit, const struct profile *profile)
{
    edit->patch->cause = profile->name;
    patch_set_text(edit->patch, edit->spec, "serviceAccountName", profile->account);
    if (member(edit->pod->spec, "serviceAccount"))
        patch_set_text(edit->patch, edit->spec, "serviceAccount", profile->account);
}

void add_account(struct edit *edit, const struct list *matches)
{
    struct list granted = {0};
    bool inspected = false;
    bool own_account = !text_is(pod_account(edit->pod), DEFAULT_ACCOUNT);
    LIST_EACH (const struct match, match, matches) {
        const struct profile *profile = match->profile;
        if (!*profile->account)
            continue;
        const char *obstacle =
            own_account ? "the pod names its own" : vet_profile(edit, match, profile->account);
        if (!obstacle) {
            granted = inspected ? granted : granted_violations(edit);
            inspected = true;
            obstacle = cost_of(edit, &granted, profile->account);
        }
        if (!obstacle) {
            set_account(edit, profile);
            return;
        }
        if (edit->notes)
            list_add(edit->notes, text_format("profile \"%s\" does not set the account: %s",
                                              profile->name, obstacle));
    }
}
