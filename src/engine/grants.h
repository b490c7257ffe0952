/* Finds the grant that covers a violation. One grant must cover all of it: grants never pool. */
#pragma once

#include "engine/rules/rule.h"

/* The search for one pod. Set `scope`, and `pod` but for a claim; the rest is filled in at first
 * use. */
struct grant_search {
    struct scope *scope;
    const struct pod *pod;
    bool prepared;
    struct list candidates; /* the grants of this namespace */
};

/* False if no grant of this namespace is for `account`. */
bool grants_may_cover(struct grant_search *search, const char *account);

/* NULL if the violation stands for pods of `account`. */
const struct grant *grants_find(struct grant_search *search, const char *account,
                                const struct violation *violation);

/* For a violation that stands: what else its author can do, as the end of a sentence. Names only
 * grants and accounts of the pod's own namespace. */
const char *grants_advise(struct grant_search *search, const char *account,
                          const struct violation *violation);

/* Adds to `notes` why each grant of the policy does or does not cover the violation. */
void grants_explain(struct grant_search *search, const char *account,
                    const struct violation *violation, struct list *notes);

/* Whether the grant allows the rule and the item, whatever the pod. */
bool grant_allows(const struct grant *grant, const struct violation *violation);
