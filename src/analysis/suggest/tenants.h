/* Tenant entries that raise a limit, or lengthen a list, just enough for the pods seen. */
#pragma once

#include "analysis/suggest/context.h"

/* Whether an entry for the namespace can admit the violation, and name what it admits exactly. */
bool tenants_can_admit(const char *namespace, const struct violation *violation);

/* `violations` are such, and are the decision's. */
void tenants_admit(struct suggestion *suggestion, const struct facts *facts,
                   const struct decision *decision, const struct list *violations);

/* The namespace's entries, in the order in which they must lie. Their names are null. */
json_t *tenants_write(const struct suggestion *suggestion, const char *namespace);
