/* What the engine answers, and on which occasions. */
#pragma once

#include "engine/patch.h"
#include "k8s/claim.h"
#include "k8s/pod.h"
#include "policy/tables.h"

enum occasion {
    OCCASION_CREATE,
    OCCASION_UPDATE,  /* only what is new is judged, and only what was lost is added */
    OCCASION_PREVIEW, /* of the pods that a workload will make */
    OCCASION_RESTART, /* a stored pod, as if it were created again: less its node and debuggers */
    OCCASION_STORED,  /* judged as it runs; the patch then shows what it lacks */
};

/* The least change to a setting that would admit a violation. */
struct allowance {
    enum setting_id setting;
    const char *key; /* the entry, in a setting that is a map; or NULL */
    json_t *value;   /* a number, a quantity, a time, or more items of a list; null for `none` */
};

/* One rule, field and value. */
struct violation {
    enum rule_id rule;
    const struct container *container; /* NULL for a field of the pod */
    const char *template;              /* the path of its pod in a workload, or "" */
    const char *field;                 /* its full path */
    const char *problem;               /* names the offender, and never a variable's value */
    const char *remedy;
    const char *value; /* tells it from another of the same field; never shown */

    const char *item;  /* what the rule's list in a grant must name; NULL if none can */
    const char *image; /* what a grant's `images` must name, if not the containers' own; or NULL */
    const struct violation *excuse;    /* a grant that covers that one covers this too; or NULL */
    const struct allowance *allowance; /* NULL if only a grant or a mode would admit it */
    bool writable;                     /* for hostPath */
    bool is_mendable;                  /* the mutator adds what is lacking, under any account */
    bool is_absolute;                  /* it refuses the pod whatever the modes and grants */

    /* Set when it is judged: the grant that covers it, or else the rest. */
    const struct grant *grant;
    enum mode mode;
    bool is_on_trial;    /* it warns, and but for the trial would refuse */
    const char *advice;  /* the remedy, or how to come by a grant */
    const char *message; /* problem, field and advice */
};

struct decision {
    /* If set, nothing else is: ask again with the namespace's labels and a fresh object. */
    bool needs_labels;

    bool allowed;
    const char *unreadable; /* why the object could not be judged, or NULL */
    const char *exempt;     /* why it is neither changed nor judged, or NULL */
    const char *help;       /* the policy's helpText, if it is not allowed; or NULL */

    const struct pod *pod;     /* as mutated; NULL if none was read */
    const struct claim *claim; /* instead, for a claim */

    /* A workload has a struct decision for each of its templates, and the rest of its own is theirs
     * joined. Its `pod` is the first one's. */
    struct list templates;
    const char *path; /* of a template in its workload; otherwise "" */

    struct list tenants; /* struct tenant: the entries that hold for it, in order */
    struct patch patch;
    struct list profiles;      /* the names of those that apply */
    struct list skipped;       /* the names of those that match and may not apply */
    struct map profile_grants; /* a set: the names of the grants that let profiles apply */
    struct list hidden;        /* struct container: those that this call hid from the GPUs */
    struct list notices;       /* what the author should know, besides violations */

    struct list violations; /* those that stand */
    struct list granted;    /* the violations that a grant covers */
    struct map grants;      /* a set: the names of those grants */

    struct list warnings;    /* notices and violations, cut to what the API server passes on */
    struct list explanation; /* if asked for: why each profile and grant did or did not match */
};
