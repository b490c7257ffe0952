/* The narrowest grants for the pods seen, and the profiles that some of them need. */
#pragma once

#include "analysis/suggest/context.h"

/* Covers all of the decision's violations, and its hiding. Returns as suggestion_cover does. */
struct list grants_draft(struct suggestion *suggestion, const char *namespace,
                         const struct decision *decision);

/* By namespace and account. Their names are null. */
json_t *grants_write(const struct suggestion *suggestion);

/* The profile that keeps the namespace's node agents from being hidden. Its name is null. */
json_t *grants_write_profile(const struct suggestion *suggestion, const char *namespace);
