/* Gives a pod what the policy holds for it. */
#pragma once

#include "engine/edit.h"

/* Changes `decision->pod` in place, and fills in the decision's patch, profiles and notices. `old`
 * is NULL but in an update. If `notes` is not NULL, it is told why each profile did or did not
 * apply. */
void mutate(struct scope *scope, enum occasion occasion, const struct pod *old,
            struct decision *decision, struct list *notes);

/* For an exempt pod: takes off the account that the chart's MutatingAdmissionPolicy proposed, which
 * cannot know every exemption. */
void mutate_exempt(struct scope *scope, struct decision *decision);

/* Applies the profiles and mends, as far as the edit allows. Returns why profiles were skipped. */
struct list mutate_add(struct edit *edit);

/* Adds to a set the lines that mutate_add would record. For an update of what has no record. */
void mutate_foresee(const struct edit *edit, struct map *lines);
