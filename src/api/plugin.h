/* Runs a kubeconfig's `exec` plugin, as kubectl does. */
#pragma once

#include <time.h>

#include "api/config.h"

/* A token, or a certificate and its key in PEM, or both. What is absent is "". */
struct kube_credential {
    const char *token;
    const char *certificate;
    const char *key;
    time_t expiry; /* 0: until the API server rejects it */
};

/* Waits as long as the plugin takes, which may be a person's login, or until the descriptor `stop`
 * is readable. The plugin shares standard error, and standard input if that is a terminal. */
bool kube_plugin_run(const struct kube_plugin *plugin, int stop, struct kube_credential *credential,
                     struct error *error);
