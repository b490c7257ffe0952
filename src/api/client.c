/* libcurl is driven from here, and its callback only copies bytes. Nothing that can abandon a job
 * therefore ever runs inside the library. */
#include "api/client.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/credentials.h"
#include "base/arena.h"
#include "base/clock.h"

/* A machine that restarts says nothing to its clients. Only a probe shows that a watch is dead. */
#define KEEPALIVE_SECONDS 2L
#define RETRIES_MAX 10

struct kube {
    struct kube_credentials credentials;
    unsigned timeout;
    int stop; /* an eventfd, readable for good once stopped */
    CURLM *multi;
    CURL *curl;
    const char *url; /* libcurl's memory, or else the config's */
    char *renamed_url;
    struct curl_slist *route;
    struct curl_slist *headers;

    bool under_way;
    unsigned silence_max;
    int status;
    char fault[CURL_ERROR_SIZE]; /* why the last request broke off, or "" */
    FILE *body;
    char *received;
    size_t length;
    size_t taken;
};

static size_t keep(char *bytes, size_t unit, size_t count, void *context)
{
    struct kube *kube = context;
    char *grown = realloc(kube->received, kube->length + unit * count + 1);
    if (!grown)
        return 0;
    kube->received = grown;
    memcpy(grown + kube->length, bytes, unit * count);
    kube->length += unit * count;
    return unit * count;
}

#define SET(kube, option, value) (curl_easy_setopt((kube)->curl, option, value) == CURLE_OK)

static bool add_line(struct curl_slist **lines, const char *line)
{
    struct curl_slist *longer = curl_slist_append(*lines, line);
    *lines = longer ? longer : *lines;
    return longer != NULL;
}

/* As with kubectl: NO_PROXY does not override `proxy-url`, a SOCKS proxy resolves the server's name
 * itself, and the environment's proxy is not used for this machine. */
static bool set_proxy(struct kube *kube, const char *proxy, const char *host)
{
    if (proxy && text_starts(proxy, "socks5://"))
        return SET(kube, CURLOPT_PROXYTYPE, (long)CURLPROXY_SOCKS5_HOSTNAME) &&
               set_proxy(kube, proxy + strlen("socks5://"), host);
    if (proxy)
        return SET(kube, CURLOPT_PROXY, proxy) && SET(kube, CURLOPT_NOPROXY, "");
    bool local = text_is(host, "localhost") || text_is(host, "[::1]") || text_starts(host, "127.");
    return !local || SET(kube, CURLOPT_PROXY, "");
}

/* libcurl verifies the name in the URL. So `tls-server-name` goes there, and the real host becomes
 * the route to it. */
static bool set_route(struct kube *kube, const struct kube_config *config)
{
    CURLU *url = curl_url();
    char *host = NULL;
    char route[512];
    bool set = url && curl_url_set(url, CURLUPART_URL, config->server, 0) == CURLUE_OK &&
               curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
               set_proxy(kube, config->proxy, host);
    kube->url = config->server;
    if (set && config->server_name) {
        snprintf(route, sizeof route, "::%s:", host);
        set = add_line(&kube->route, route) && SET(kube, CURLOPT_CONNECT_TO, kube->route) &&
              curl_url_set(url, CURLUPART_HOST, config->server_name, 0) == CURLUE_OK &&
              curl_url_get(url, CURLUPART_URL, &kube->renamed_url, 0) == CURLUE_OK;
    }
    if (kube->renamed_url) {
        char *last = kube->renamed_url + strlen(kube->renamed_url) - 1;
        if (*last == '/')
            *last = '\0';
        kube->url = kube->renamed_url;
    }
    curl_free(host);
    curl_url_cleanup(url);
    return set;
}

/* With HTTP/1.1 a request that is given up takes its connection with it, so none is reused dead. */
static bool set_options(struct kube *kube, const struct kube_config *config)
{
    return SET(kube, CURLOPT_NOSIGNAL, 1L) && SET(kube, CURLOPT_WRITEFUNCTION, keep) &&
           SET(kube, CURLOPT_WRITEDATA, kube) && SET(kube, CURLOPT_ERRORBUFFER, kube->fault) &&
           SET(kube, CURLOPT_USERAGENT, "gpugate/" GPUGATE_VERSION) &&
           SET(kube, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(kube, CURLOPT_ACCEPT_ENCODING, "gzip") && SET(kube, CURLOPT_TCP_KEEPALIVE, 1L) &&
           SET(kube, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS) &&
           SET(kube, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_SECONDS) &&
           SET(kube, CURLOPT_CONNECTTIMEOUT, (long)kube->timeout) &&
           SET(kube, CURLOPT_SSL_SESSIONID_CACHE, 0L) &&
           SET(kube, CURLOPT_SSL_VERIFYPEER, config->insecure ? 0L : 1L) &&
           SET(kube, CURLOPT_SSL_VERIFYHOST, config->insecure ? 0L : 2L);
}

static void end_request(struct kube *kube)
{
    if (kube->under_way)
        curl_multi_remove_handle(kube->multi, kube->curl);
    kube->under_way = false;
}

void kube_stop(struct kube *kube)
{
    if (kube)
        eventfd_write(kube->stop, 1);
}

bool kube_pause(struct kube *kube, double seconds)
{
    return poll(&(struct pollfd){kube->stop, POLLIN}, 1, (int)(seconds * 1000)) <= 0;
}

int kube_status(const struct kube *kube)
{
    return kube->status;
}

static void break_off(struct kube *kube, const char *fault)
{
    end_request(kube);
    snprintf(kube->fault, sizeof kube->fault, "%s", fault);
}

/* Returns when there are bytes to take, or the request has ended. */
static void await_bytes(struct kube *kube)
{
    if (kube->taken == kube->length)
        kube->taken = kube->length = 0;
    double deadline = clock_seconds() + kube->silence_max;
    for (bool first = true; kube->under_way && kube->length == 0; first = false) {
        int count = 0;
        struct curl_waitfd stop = {kube->stop, CURL_WAIT_POLLIN};
        CURLMcode code = first ? CURLM_OK : curl_multi_poll(kube->multi, &stop, 1, 500, NULL);
        code = code == CURLM_OK ? curl_multi_perform(kube->multi, &count) : code;
        const CURLMsg *end = curl_multi_info_read(kube->multi, &count);
        if (code != CURLM_OK) {
            break_off(kube, curl_multi_strerror(code));
        } else if (end && end->data.result == CURLE_PARTIAL_FILE) {
            break_off(kube, "the answer was cut short");
        } else if (end && end->data.result != CURLE_OK && *kube->fault) {
            end_request(kube);
        } else if (end) {
            break_off(kube, end->data.result ? curl_easy_strerror(end->data.result) : "");
        } else if (!kube_pause(kube, 0)) {
            break_off(kube, "gpugate is stopping");
        } else if (kube->length == 0 && clock_seconds() > deadline) {
            end_request(kube);
            snprintf(kube->fault, sizeof kube->fault, "no answer for %u s", kube->silence_max);
        }
    }
}

static ssize_t receive(void *context, char *bytes, size_t size)
{
    struct kube *kube = context;
    await_bytes(kube);
    size_t count = kube->length - kube->taken < size ? kube->length - kube->taken : size;
    if (count > 0)
        memcpy(bytes, kube->received + kube->taken, count);
    kube->taken += count;
    return (ssize_t)count;
}

FILE *kube_body(const struct kube *kube)
{
    return kube->body;
}

bool kube_intact(const struct kube *kube, struct error *error)
{
    return kube->under_way || !*kube->fault ||
           error_set(error, "%s: %s", kube->credentials.config->server, kube->fault);
}

static bool set_request(struct kube *kube, const struct kube_request *request)
{
    curl_slist_free_all(kube->headers);
    kube->headers = NULL;
    bool set = add_line(&kube->headers, text_format("Accept: %s", request->accept)) &&
               add_line(&kube->headers, "Expect:");
    LIST_EACH (const char, line, &kube->credentials.config->impersonation)
        set = set && add_line(&kube->headers, line);
    if (request->body)
        set = set && SET(kube, CURLOPT_COPYPOSTFIELDS, request->body) &&
              add_line(&kube->headers, text_format("Content-Type: %s", request->content_type));
    else
        set = set && SET(kube, CURLOPT_HTTPGET, 1L);
    return set && SET(kube, CURLOPT_CUSTOMREQUEST, request->method) &&
           SET(kube, CURLOPT_HTTPHEADER, kube->headers) &&
           SET(kube, CURLOPT_URL, text_format("%s%s", kube->url, request->path));
}

static bool send_once(struct kube *kube, const struct kube_request *request, struct error *error)
{
    break_off(kube, "");
    __fpurge(kube->body);
    clearerr(kube->body);
    kube->status = 0;
    kube->taken = kube->length = 0;
    kube->silence_max = kube->timeout + request->quiet_seconds;
    if (!request->path)
        return false;
    if (!kube_pause(kube, 0))
        return error_set(error, "gpugate is stopping");
    if (!kube_credentials_apply(&kube->credentials, kube->curl, kube->stop, error))
        return false;
    kube->under_way =
        set_request(kube, request) && curl_multi_add_handle(kube->multi, kube->curl) == CURLM_OK;
    if (!kube->under_way)
        return error_set(error, "out of memory");
    await_bytes(kube);
    long status = 0;
    curl_easy_getinfo(kube->curl, CURLINFO_RESPONSE_CODE, &status);
    if (kube->length == 0 && !kube_intact(kube, error))
        return false;
    kube->status = (int)status;
    return true;
}

bool kube_send(struct kube *kube, const struct kube_request *request, struct error *error)
{
    double deadline = clock_seconds() + kube->timeout;
    bool renewed = false;
    for (int retries = 0; send_once(kube, request, error); retries++) {
        if (kube->status == KUBE_UNAUTHORIZED && !renewed) {
            if (!(renewed = kube_credentials_reject(&kube->credentials)))
                return true;
            continue;
        }
        curl_off_t delay = 0;
        curl_easy_getinfo(kube->curl, CURLINFO_RETRY_AFTER, &delay);
        if (kube->status != KUBE_TOO_MANY_REQUESTS && (kube->status < 500 || delay <= 0))
            return true;
        double seconds = delay > 0 ? (double)delay : 1;
        if (retries >= RETRIES_MAX || clock_seconds() + seconds > deadline ||
            !kube_pause(kube, seconds))
            return true;
    }
    return false;
}

static void start_library(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct kube *kube_new(const struct kube_config *config, unsigned timeout, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct kube *kube = malloc(sizeof *kube);
    if (kube)
        *kube = (struct kube){
            {config}, timeout, eventfd(0, EFD_CLOEXEC), curl_multi_init(), curl_easy_init()};
    if (!kube || kube->stop < 0 || !kube->multi || !kube->curl || !set_options(kube, config) ||
        !(kube->body = fopencookie(kube, "r", (cookie_io_functions_t){.read = receive})))
        error_set(error, "cannot make an API client: %s", strerror(errno));
    else if (!set_route(kube, config))
        error_set(error, "%s: the server \"%s\" is not a URL", config->origin, config->server);
    else
        return kube;
    kube_free(kube);
    return NULL;
}

void kube_free(struct kube *kube)
{
    if (!kube)
        return;
    end_request(kube);
    curl_easy_cleanup(kube->curl);
    curl_multi_cleanup(kube->multi);
    curl_slist_free_all(kube->headers);
    curl_slist_free_all(kube->route);
    curl_free(kube->renamed_url);
    kube_credentials_free(&kube->credentials);
    if (kube->stop >= 0)
        close(kube->stop);
    if (kube->body)
        fclose(kube->body);
    free(kube->received);
    free(kube);
}
