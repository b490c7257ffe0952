#include "engine/grants.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"

#define ACCOUNTS_SHOWN_MAX 200 /* bytes */

/* In the order in which they are tested. */
enum fit {
    FIT_OTHER_RULE,
    FIT_OTHER_PATH,
    FIT_ONLY_READ_ONLY,
    FIT_OTHER_CAPABILITY,
    FIT_OTHER_IMAGE,
    FIT_EXPIRED,
    FIT_COVERS,
};

struct memo {
    const char *text;
    bool matches;
};

struct candidate {
    const struct grant *grant;
    bool fits_every_image;

    /* The last answers. A tenant chooses both the length of these and the number of violations. */
    struct memo account;
    struct memo image;
};

static bool recall_match(struct memo *memo, const struct list *patterns, const char *text)
{
    if (memo->text != text)
        *memo = (struct memo){text, glob_match_any(patterns, text)};
    return memo->matches;
}

static bool fits_account(struct candidate *candidate, const char *account)
{
    return recall_match(&candidate->account, &candidate->grant->accounts, account);
}

static void prepare(struct grant_search *search)
{
    if (search->prepared)
        return;
    search->prepared = true;
    LIST_EACH (const struct grant, grant, &search->scope->policy->grants) {
        if (!glob_match_any(&grant->namespaces, search->scope->namespace))
            continue;
        struct candidate *candidate = ARENA_NEW(struct candidate);
        *candidate = (struct candidate){grant, true};
        if (grant->images.given)
            POD_EACH_CONTAINER (container, search->pod)
                candidate->fits_every_image &= filter_matches(&grant->images, container->image);
        list_add(&search->candidates, candidate);
    }
}

static enum fit fit_path(const struct grant *grant, const struct violation *violation)
{
    enum fit fit = FIT_OTHER_PATH;
    LIST_EACH (const struct granted_path, path, &grant->paths) {
        if (!path_covers(path->pattern, violation->host_path))
            continue;
        if (!path->read_only || !violation->writable)
            return FIT_COVERS;
        fit = FIT_ONLY_READ_ONLY;
    }
    return fit;
}

static enum fit fit_violation(const struct grant *grant, const struct violation *violation)
{
    if (!(grant->allowed & RULE_BIT(violation->rule)))
        return FIT_OTHER_RULE;
    if (violation->host_path && grant->narrows_paths)
        return fit_path(grant, violation);
    if (violation->capability && !filter_matches(&grant->capabilities, violation->capability))
        return FIT_OTHER_CAPABILITY;
    return FIT_COVERS;
}

bool grant_allows(const struct grant *grant, const struct violation *violation)
{
    return fit_violation(grant, violation) == FIT_COVERS;
}

/* Everything but the account. */
static enum fit fit_candidate(const struct grant_search *search, struct candidate *candidate,
                              const struct violation *violation)
{
    const struct grant *grant = candidate->grant;
    enum fit fit = fit_violation(grant, violation);
    if (fit != FIT_COVERS)
        return fit;
    if (!candidate->fits_every_image &&
        !(violation->container &&
          recall_match(&candidate->image, &grant->images.patterns, violation->container->image)))
        return FIT_OTHER_IMAGE;
    return grant_has_expired(grant, search->scope->now) ? FIT_EXPIRED : FIT_COVERS;
}

const struct grant *grants_find(struct grant_search *search, const char *account,
                                const struct violation *violation)
{
    prepare(search);
    LIST_EACH (struct candidate, candidate, &search->candidates)
        if (fits_account(candidate, account) &&
            fit_candidate(search, candidate, violation) == FIT_COVERS)
            return candidate->grant;
    return NULL;
}

static const char *describe_fit(const struct grant *grant, enum fit fit,
                                const struct violation *violation)
{
    switch (fit) {
    case FIT_OTHER_RULE:
        return "does not allow this rule";
    case FIT_OTHER_PATH:
        return "does not cover this path";
    case FIT_ONLY_READ_ONLY:
        return "covers this path only with readOnly mounts";
    case FIT_OTHER_CAPABILITY:
        return "does not cover this capability";
    case FIT_OTHER_IMAGE:
        return violation->container ? "does not cover this image"
                                    : "does not cover every image of the pod";
    case FIT_EXPIRED:
        return text_format("expired after %s", grant->last_day);
    case FIT_COVERS:
        break;
    }
    return "covers it";
}

const char *grants_advise(struct grant_search *search, const char *account,
                          const struct violation *violation)
{
    const struct grant *nearest = NULL;
    enum fit nearest_fit = FIT_OTHER_RULE;
    struct map holders = {0};
    size_t holders_length = 0;
    prepare(search);
    LIST_EACH (struct candidate, candidate, &search->candidates) {
        enum fit fit = fit_candidate(search, candidate, violation);
        if (fit > nearest_fit && fits_account(candidate, account)) {
            nearest = candidate->grant;
            nearest_fit = fit;
        }
        if (fit != FIT_COVERS)
            continue;
        LIST_EACH (const char, holder, &candidate->grant->accounts)
            if (holders_length <= ACCOUNTS_SHOWN_MAX && set_add(&holders, holder))
                holders_length += strlen(holder) + strlen(" or ");
    }

    const char *advice = "ask an admin for a grant";
    if (holders.values.count)
        advice = text_format("set serviceAccountName to %s%s", text_join(&holders.values, " or "),
                             holders_length > ACCOUNTS_SHOWN_MAX ? ", among others" : "");
    if (!nearest)
        return advice;
    return text_format("%s (grant \"%s\" %s)", advice, nearest->name,
                       describe_fit(nearest, nearest_fit, violation));
}

void grants_explain(struct grant_search *search, const char *account,
                    const struct violation *violation, struct list *notes)
{
    size_t next = 0;
    prepare(search);
    LIST_EACH (const struct grant, grant, &search->scope->policy->grants) {
        struct candidate *candidate = list_at(&search->candidates, next);
        const char *verdict;
        if (!candidate || candidate->grant != grant) {
            verdict = text_format("is not for namespace %s", text_quote(search->scope->namespace));
        } else {
            next++;
            verdict =
                fits_account(candidate, account)
                    ? describe_fit(grant, fit_candidate(search, candidate, violation), violation)
                    : text_format("is not for service account %s", text_quote(account));
        }
        list_add(notes, text_format("%s at %s: grant \"%s\" %s", rule_names[violation->rule],
                                    violation->field, grant->name, verdict));
    }
}
