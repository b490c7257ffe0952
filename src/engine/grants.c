#include "engine/grants.h"

#include <string.h>

#include "base/arena.h"
#include "base/glob.h"
#include "k8s/image.h"

#define ACCOUNTS_SHOWN_MAX 200 /* bytes */

/* In the order in which they are tested. */
enum fit {
    FIT_OTHER_RULE,
    FIT_OTHER_ITEM,
    FIT_ONLY_READ_ONLY,
    FIT_OTHER_IMAGE,
    FIT_OTHER_CONTAINER,
    FIT_EXPIRED,
    FIT_COVERS,
};

/* The last answer. A tenant chooses both the length of the text and the number of violations. */
struct memo {
    const char *text;
    bool matches;
};

/* A grant that holds in this namespace, or may. */
struct candidate {
    const struct grant *grant;
    struct memo account;
    struct memo image;
    struct memo name;
    bool knows_pod_fit;
    enum fit pod_fit;
    const struct container *misfit; /* the first that makes it less than FIT_COVERS */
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

static const struct list *candidates_of(struct grant_search *search)
{
    struct list grants = search->prepared ? (struct list){0} : scope_grants(search->scope);
    LIST_EACH (const struct grant, grant, &grants) {
        struct candidate *candidate = ARENA_NEW(struct candidate);
        candidate->grant = grant;
        list_add(&search->candidates, candidate);
    }
    search->prepared = true;
    return &search->candidates;
}

static enum fit fit_violation(const struct grant *grant, const struct violation *violation)
{
    const struct list *items = grant->items[violation->rule];
    const struct rule *rule = rules[violation->rule];
    if (!(grant->allowed & RULE_BIT(violation->rule)) || violation->is_absolute)
        return FIT_OTHER_RULE;
    enum fit best = items ? FIT_OTHER_ITEM : FIT_COVERS;
    if (items && violation->item)
        LIST_EACH (const struct granted_item, item, items) {
            if (!(rule->covers ? rule->covers : glob_match)(item->pattern, violation->item))
                continue;
            if (!item->read_only || !violation->writable)
                return FIT_COVERS;
            best = FIT_ONLY_READ_ONLY;
        }
    return best;
}

bool grant_allows(const struct grant *grant, const struct violation *violation)
{
    return fit_violation(grant, violation) == FIT_COVERS;
}

/* The rule `image` shows an image in full, so a grant may name it that way too. */
static bool fits_image(const struct grant *grant, const char *image)
{
    return !grant->images.given || glob_match_any(&grant->images.patterns, image) ||
           glob_match_any(&grant->images.patterns, image_normalise(image));
}

static enum fit fit_container(struct candidate *candidate, const struct container *container,
                              bool by_image)
{
    const struct grant *grant = candidate->grant;
    if (by_image && grant->images.given &&
        !recall_match(&candidate->image, &grant->images.patterns, container->image))
        return FIT_OTHER_IMAGE;
    if (grant->containers.given &&
        !recall_match(&candidate->name, &grant->containers.patterns, container->name))
        return FIT_OTHER_CONTAINER;
    return FIT_COVERS;
}

/* A field of the pod serves all of its containers. */
static enum fit fit_pod(const struct pod *pod, struct candidate *candidate)
{
    if (!pod)
        return candidate->grant->images.given || candidate->grant->containers.given ? FIT_OTHER_RULE
                                                                                    : FIT_COVERS;
    if (!candidate->knows_pod_fit) {
        candidate->knows_pod_fit = true;
        candidate->pod_fit = FIT_COVERS;
        for (size_t i = 0; i < pod->containers.count && candidate->pod_fit == FIT_COVERS; i++) {
            candidate->misfit = list_at(&pod->containers, i);
            candidate->pod_fit = fit_container(candidate, candidate->misfit, true);
        }
    }
    return candidate->pod_fit;
}

/* Everything but the account. */
static enum fit fit_candidate(const struct grant_search *search, struct candidate *candidate,
                              const struct violation *violation)
{
    const struct grant *grant = candidate->grant;
    enum fit fit = fit_violation(grant, violation);
    if (fit == FIT_COVERS && violation->image && !fits_image(grant, violation->image))
        fit = FIT_OTHER_IMAGE;
    else if (fit == FIT_COVERS && violation->container)
        fit = fit_container(candidate, violation->container, !violation->image);
    else if (fit == FIT_COVERS && (!violation->image || grant->containers.given))
        fit = fit_pod(search->pod, candidate);
    if (fit == FIT_COVERS && grant_has_expired(grant, search->scope->facts->now))
        fit = FIT_EXPIRED;
    /* A grant that would be used or named must be known to hold here. */
    return fit == FIT_OTHER_RULE || scope_is_in(search->scope, grant->namespaces) ? fit
                                                                                  : FIT_OTHER_RULE;
}

bool grants_may_cover(struct grant_search *search, const char *account)
{
    LIST_EACH (struct candidate, candidate, candidates_of(search))
        if (fits_account(candidate, account))
            return true;
    return false;
}

const struct grant *grants_find(struct grant_search *search, const char *account,
                                const struct violation *violation)
{
    LIST_EACH (struct candidate, candidate, candidates_of(search))
        if (fits_account(candidate, account) &&
            fit_candidate(search, candidate, violation) == FIT_COVERS)
            return candidate->grant;
    if (!violation->excuse)
        return NULL;
    struct violation excuse = *violation->excuse;
    excuse.container = violation->container;
    return grants_find(search, account, &excuse);
}

static const char *describe_fit(const struct candidate *candidate, enum fit fit,
                                const struct violation *violation)
{
    const struct grant *grant = candidate->grant;
    const struct container *misfit =
        violation->container ? violation->container : candidate->misfit;
    switch (fit) {
    case FIT_OTHER_RULE:
        return "does not allow this rule";
    case FIT_OTHER_ITEM:
        return violation->item
                   ? text_format("does not cover this %s", grant_list_nouns[violation->rule])
                   : text_format("covers only the %s that it lists",
                                 grant_list_keys[violation->rule]);
    case FIT_ONLY_READ_ONLY:
        return "covers this path only with readOnly mounts";
    case FIT_OTHER_IMAGE:
        if (violation->container || (violation->image && !fits_image(grant, violation->image)))
            return text_format("does not cover the image %s",
                               text_quote(violation->image ? violation->image : misfit->image));
        return text_format("does not cover the image %s of %s", text_quote(misfit->image),
                           container_describe(misfit));
    case FIT_OTHER_CONTAINER:
        return violation->container ? "does not cover a container of this name"
                                    : text_format("does not cover %s", container_describe(misfit));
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
    if (!search->pod)
        return "ask an admin for a grant to every service account of the namespace";
    const struct candidate *nearest = NULL;
    enum fit nearest_fit = FIT_OTHER_RULE;
    struct map holders = {0};
    size_t holders_length = 0;
    LIST_EACH (struct candidate, candidate, candidates_of(search)) {
        enum fit fit = fit_candidate(search, candidate, violation);
        if (fit > nearest_fit && fits_account(candidate, account)) {
            nearest = candidate;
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
    return text_format("%s (grant \"%s\" %s)", advice, nearest->grant->name,
                       describe_fit(nearest, nearest_fit, violation));
}

void grants_explain(struct grant_search *search, const char *account,
                    const struct violation *violation, struct list *notes)
{
    const struct grant *excusing =
        violation->excuse ? grants_find(search, account, violation) : NULL;
    if (excusing && !grant_allows(excusing, violation)) {
        list_add(notes, text_format("%s at %s: it follows from what grant \"%s\" allows",
                                    rule_names[violation->rule], violation->field, excusing->name));
        return;
    }
    size_t next = 0;
    LIST_EACH (const struct grant, grant, &search->scope->policy->grants) {
        struct candidate *candidate = list_at(candidates_of(search), next);
        const char *verdict;
        if (!candidate || candidate->grant != grant) {
            verdict =
                text_format("is not for namespace %s", text_quote(search->scope->facts->namespace));
        } else {
            next++;
            verdict = fits_account(candidate, account)
                          ? describe_fit(candidate, fit_candidate(search, candidate, violation),
                                         violation)
                          : text_format("is not for service account %s", text_quote(account));
        }
        list_add(notes, text_format("%s at %s: grant \"%s\" %s", rule_names[violation->rule],
                                    violation->field, grant->name, verdict));
    }
}
