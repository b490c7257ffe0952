/* The narrowest policy that, laid over another, would admit the pods seen. */
#pragma once

#include "analysis/suggest/context.h"

/* Covers the violations and hiding of a pod or claim that was decided with these facts. Returns a
 * sentence for each violation that nothing can name. */
struct list suggestion_cover(struct suggestion *suggestion, const struct facts *facts,
                             const struct decision *decision);

/* `grants`, then `tenants` and `profiles` if there are any. No entry has the name of one in the
 * policy. */
json_t *suggestion_document(const struct suggestion *suggestion);
