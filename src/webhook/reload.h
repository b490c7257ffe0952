/* Loads the policy and the certificate, and keeps them in step with their files. */
#ifndef GPUGATE_WEBHOOK_RELOAD_H
#define GPUGATE_WEBHOOK_RELOAD_H

#include "webhook/server.h"
#include "webhook/state.h"

bool reload_start(struct server *server, const struct server_options *options, struct error *error);
void reload_stop(struct server *server);

/* Logs and counts each change. `at_once` is for SIGHUP. */
void reload_look(struct server *server, bool at_once);

/* Logs the policy in force, with what `gpugate lint` says of it. */
void reload_log_policy(struct server *server);

#endif
