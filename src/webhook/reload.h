/* Loads the policy and the certificate, and keeps them in step with their files. */
#pragma once

#include "webhook/file_watch.h"
#include "webhook/metrics.h"

/* Not yet started. */
struct file_watch reload_policy_watch(struct list names);

/* `files` has RELOAD_KINDS items, whose `names` are set: the policies; the certificate and key.
 * Without `knows_labels`, a policy that selects namespaces by label does not load. */
bool reload_start(struct file_watch *files, bool knows_labels, struct error *error);

/* Logs and counts each change. `at_once` is for SIGHUP. */
void reload_look(struct file_watch *files, struct metrics *metrics, bool at_once);

/* Logs the policy in force, with what `gpugate lint` says of it, and tells the metrics its grants.
 */
void reload_announce_policy(struct file_watch *files, struct metrics *metrics);
