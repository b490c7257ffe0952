/* What a new policy would leave unable to restart: the DaemonSets, Deployments and StatefulSets
 * whose template it refuses, and which have ready pods.
 *
 * A tenant can edit a template, and its status then proves nothing. So a template's fault counts
 * only if a ready pod has it too: the policy in force let that run. An edit can then neither stop a
 * release, nor slip a grant in among those that an admin will paste. */
#pragma once

#include "analysis/next_pod.h"
#include "analysis/suggest.h"

/* Set `suggestion`, which gets the grants that the blockers need. */
struct preflight {
    struct suggestion suggestion;
    struct map suspects;
    struct map blockers;  /* a set, with a line for each */
    struct map obstacles; /* likewise: what no grant can name */
};

/* Call the first with each workload, then the second with each pod, then the third with each
 * workload again. So only names are held, however large the templates. What cannot be read blocks
 * nothing. */
void preflight_suspect(struct preflight *preflight, const struct subject *workload);
void preflight_add_pod(struct preflight *preflight, const struct subject *pod);
void preflight_confirm(struct preflight *preflight, const struct subject *workload);
