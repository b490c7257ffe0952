#include "api/credentials.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/plugin.h"
#include "base/file.h"

static void forget(FILE **held)
{
    if (*held)
        fclose(*held);
    *held = NULL;
}

/* With GnuTLS, libcurl takes PEM only from files. A key must not reach a disk, and the image has
 * none to write to. */
static bool set_pem(CURL *curl, CURLoption option, struct kube_pem pem, FILE **held,
                    struct error *error)
{
    forget(held);
    if (pem.text && *pem.text) {
        int descriptor = memfd_create("pem", MFD_CLOEXEC);
        *held = descriptor < 0 ? NULL : fdopen(descriptor, "w");
        if (!*held || fputs(pem.text, *held) < 0 || fflush(*held) != 0)
            return error_set(error, "cannot hold a certificate in memory: %s", strerror(errno));
        pem.path = text_format("/proc/self/fd/%d", descriptor);
    }
    return curl_easy_setopt(curl, option, pem.path) == CURLE_OK ||
           error_set(error, "out of memory");
}

static bool renew(struct kube_credentials *credentials, CURL *curl, int stop, struct error *error)
{
    const struct kube_config *config = credentials->config;
    struct kube_pem certificate = config->certificate;
    struct kube_pem key = config->key;
    if (config->plugin) {
        struct kube_credential given;
        if (!kube_plugin_run(config->plugin, stop, &given, error))
            return false;
        certificate = (struct kube_pem){.text = given.certificate};
        key = (struct kube_pem){.text = given.key};
        credentials->expiry = given.expiry;
        free(credentials->plugin_token);
        if (!(credentials->plugin_token = strdup(given.token)))
            return error_set(error, "out of memory");
    }
    /* The cluster's own authority replaces the system's. */
    if ((config->authority.path || config->authority.text) &&
        (curl_easy_setopt(curl, CURLOPT_CAPATH, NULL) != CURLE_OK ||
         !set_pem(curl, CURLOPT_CAINFO, config->authority, &credentials->authority, error)))
        return error_prefix(error, "cannot trust the cluster's authority: ");
    return set_pem(curl, CURLOPT_SSLCERT, certificate, &credentials->certificate, error) &&
           set_pem(curl, CURLOPT_SSLKEY, key, &credentials->key, error);
}

bool kube_credentials_apply(struct kube_credentials *credentials, CURL *curl, int stop,
                            struct error *error)
{
    const struct kube_config *config = credentials->config;
    bool stale =
        !credentials->current || (credentials->expiry && time(NULL) >= credentials->expiry);
    if (stale && !(credentials->current = renew(credentials, curl, stop, error)))
        return false;

    const char *token = config->plugin ? credentials->plugin_token : config->token;
    if (config->token_file) {
        const struct file *file = file_read(config->token_file, error);
        if (!file)
            return false;
        token = buffer_text(&file->content);
    }
    token = token ? text_copy(token, strcspn(token, "\r\n")) : "";
    /* A kept connection would go on showing the old client certificate. */
    return (curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)stale) == CURLE_OK &&
            curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) == CURLE_OK &&
            curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, *token ? token : NULL) == CURLE_OK) ||
           error_set(error, "out of memory");
}

bool kube_credentials_reject(struct kube_credentials *credentials)
{
    const struct kube_config *config = credentials->config;
    credentials->current = false;
    return config->plugin || config->token_file || config->certificate.path;
}

void kube_credentials_free(struct kube_credentials *credentials)
{
    free(credentials->plugin_token);
    forget(&credentials->authority);
    forget(&credentials->certificate);
    forget(&credentials->key);
}
