/* Tells libcurl whom to trust and who we are, and keeps that current. */
#pragma once

#include <curl/curl.h>
#include <stdio.h>
#include <time.h>

#include "api/config.h"

/* Set `config`; leave the rest zero. */
struct kube_credentials {
    const struct kube_config *config;

    bool current;
    time_t expiry;
    char *plugin_token;
    FILE *authority, *certificate, *key; /* in memory */
};

/* Call before each request. `stop` is a descriptor that interrupts a plugin. */
bool kube_credentials_apply(struct kube_credentials *credentials, CURL *curl, int stop,
                            struct error *error);

/* After a 401. Returns whether asking again could give others. */
bool kube_credentials_reject(struct kube_credentials *credentials);

void kube_credentials_free(struct kube_credentials *credentials);
