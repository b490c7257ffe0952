/* A set may hold namespaces that do not exist yet. So lint asks the engine about one that stands
 * for each of the set's names, patterns and selectors. */
#pragma once

#include "analysis/lint/context.h"
#include "engine/scope.h"

struct stand_in {
    const char *name;                  /* or a pattern, which matches its own text */
    const struct namespaces *selector; /* instead; or NULL */
};

/* A list of struct stand_in. */
struct list lint_stand_ins(const struct namespaces *set);

/* For an empty set or NULL, a namespace that no entry names. */
const struct stand_in *lint_first_stand_in(const struct namespaces *set);

struct scope lint_scope(const struct lint *lint, const struct stand_in *stand_in);

/* The rules that are enforced, or will be after a trial, under their own name or a wider one. */
rule_set lint_enforced(const struct settings *settings);

/* Those, in each of the set's namespaces. */
rule_set lint_enforced_in(struct lint *lint, const struct namespaces *set);

/* Whatever its labels. */
bool lint_set_holds(const struct lint *lint, const struct namespaces *set, const char *name);

/* Whether each namespace of `own` is sure to be in `set`. */
bool lint_holds_all(const struct lint *lint, const struct namespaces *set,
                    const struct namespaces *own);

/* `own` is NULL for every namespace. */
bool lint_may_share(struct lint *lint, const struct namespaces *own, const struct namespaces *set);
