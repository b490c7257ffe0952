/* Gives a pod what the policy holds for it. */
#pragma once

#include "engine/edit.h"

/* Changes `decision->pod` in place, and fills in the decision's patch, profiles and notices. `old`
 * is NULL but in an update. If `notes` is not NULL, it is told why each profile did or did not
 * apply. */
void mutate(struct scope *scope, enum occasion occasion, const struct pod *old,
            struct decision *decision, struct list *notes);

/* Adds only the account and the tolerations; with `edit->old`, only those that it had. */
void mutate_template(struct edit *edit);
