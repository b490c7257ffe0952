/* Where the API server is, and who we are to it. */
#pragma once

#include "base/text.h"

/* A certificate or key: a file, which is read anew for each connection, or else the text. */
struct kube_pem {
    const char *path;
    const char *text;
};

/* A kubeconfig's `exec` user. */
struct kube_plugin {
    const char *api_version;
    struct list words;     /* the program, then its arguments */
    struct list variables; /* NAME=value */
    const char *interactive_mode;
    const char *install_hint;
    json_t *cluster; /* NULL unless the plugin asks to be told */
};

/* Absent texts are NULL. It never changes, so clients in several threads may share it. */
struct kube_config {
    const char *origin; /* for messages: `context "prod"`, or "the pod's account" */
    const char *server;
    const char *server_name; /* to expect in its certificate, if not the URL's */
    const char *proxy;
    bool insecure;
    struct kube_pem authority;

    const char *token;
    const char *token_file; /* read for each request, so a token that rotates is never stale */
    struct kube_pem certificate;
    struct kube_pem key;
    const struct kube_plugin *plugin;
    struct list impersonation; /* header lines */

    const char *namespace; /* the context's, or NULL */
};

/* From the file `kubeconfig`. If that is NULL: from the files that KUBECONFIG lists, else the pod's
 * own account, else ~/.kube/config. `context` names one of the files' contexts, or is NULL for the
 * current one. Lives in the running arena. */
const struct kube_config *kube_config_find(const char *kubeconfig, const char *context,
                                           struct error *error);

#define kube_config_load(kubeconfig, error) kube_config_find(kubeconfig, NULL, error)
