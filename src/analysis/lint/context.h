/* What lint's checks share: their findings, and what they know of the policy's sets and files. */
#pragma once

#include "base/text.h"
#include "policy/policy.h"

struct finding {
    const char *check; /* a stable name, such as "expired-grant" */
    const char *place; /* "file:line", or "" for the policy as a whole */
    const char *message;
};

/* Worked out once for a set, however many entries use it. */
struct set_facts {
    struct map wildcards; /* struct node, by pattern */
    rule_set enforced;
    bool knows_enforced;
    bool has_selector;
    const struct node *changed; /* its part that was laid last */
    const struct namespaces *compared;
    bool shares; /* a namespace with that set */
};

struct lint {
    const struct policy *policy;
    time_t now;
    struct arena *arena; /* of the findings. The checks run in another, and keep nothing */
    struct list findings;
    struct policy by_name; /* the policy without its selectors, which nothing then waits on */
    struct list relaxing;  /* struct tenant: those that leave some rule unenforced */
    struct map files;      /* for each, the slot of its last document in the policy */
    struct set_facts *sets;
    const char *overridden; /* the file that `override` was last worked out for */
    const struct node *override;
};

/* A risk that two entries make together is the work of the later file. Either may be NULL. */
const struct node *lint_later(const struct lint *lint, const struct node *a, const struct node *b);

/* The first call for a set allocates. */
struct set_facts *lint_set_facts(struct lint *lint, const struct namespaces *set);

/* `origin` is NULL for the policy as a whole. */
void lint_report(struct lint *lint, const char *check, const struct node *origin,
                 const char *message);

/* The same, unless it is a preset's own doing: the manual says what each preset leaves open. */
void lint_report_unless_preset(struct lint *lint, const char *check, const struct node *origin,
                               const char *message);

/* Warns of each pattern in the set. `subject` begins the sentence. */
void lint_wildcards(struct lint *lint, const struct node *origin, const char *subject,
                    const struct namespaces *set);

/* Where the rule's mode for the whole policy was last set. */
const struct node *lint_mode_origin(const struct lint *lint, enum rule_id rule);

/* The entry by which the set holds the namespace, or the later one that brings that entry in. */
const struct node *lint_find_holder(const struct lint *lint, const struct namespaces *set,
                                    const char *name);

/* Warns of each pattern in `list`, which may be NULL. `is_plain`: it is matched as text. */
void lint_images(struct lint *lint, const char *subject, const struct node *list, bool is_plain);
